import { createReadStream } from 'node:fs';
import { errorCode, MusterError } from './error.ts';
import { checkTextSize } from './limits.ts';

/** Reads what a user wrote, without its BOM. Stops at the size limit, so an endless source is refused too. */
export async function readText(
  source: AsyncIterable<Uint8Array>,
  what: string,
  limit?: number,
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    checkTextSize(size, what, limit);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw new MusterError('usage', `${what} is not UTF-8 text.`, { hint: 'save it as UTF-8', cause });
  }
}

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export async function readTextFile(file: string, limit?: number): Promise<string> {
  try {
    return await readText(createReadStream(file), file, limit);
  } catch (cause) {
    const code = errorCode(cause);
    if (code === undefined) throw cause;
    throw new MusterError('usage', `Can't read ${file}: ${REASONS[code] ?? code}.`, {
      hint: 'check the path',
      cause,
    });
  }
}
