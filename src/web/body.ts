/**
 * Reads a request's JSON, up to a size limit. Hono's own limit is not used, because it can't pass on a chunked body
 * unless it may replace the global Request.
 */
import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { MAX_TEXT_BYTES } from '../base/limits.ts';
import { parseInput } from '../fleet/input.ts';

/** A message of the largest size fits, unless most of it needs escaping. */
export const MAX_BODY_BYTES = 2 * MAX_TEXT_BYTES + 4096;

export class TooLarge extends MusterError {
  constructor() {
    super('usage', `A request may be at most ${MAX_BODY_BYTES} bytes.`);
  }
}

async function readText(request: IncomingMessage): Promise<string> {
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES) throw new TooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The connection stays open, so that the refusal can be sent.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new TooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new MusterError('usage', 'The request is not JSON.');
  }
}

export const readBody = async <T>(request: IncomingMessage, schema: z.ZodType<T>): Promise<T> =>
  parseInput(schema, parse(await readText(request)));
