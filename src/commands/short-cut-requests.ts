/**
 * The commands that the service runs on a caller's behalf, by the names in `entry.ts`. If one throws, the caller gets
 * no answer, and runs the command itself.
 */
import * as z from 'zod';
import type { Context } from '../fleet/context.ts';
import { readListing } from '../fleet/list/listing.ts';
import { tallyAgents } from '../fleet/status/tally.ts';
import { defineRequest, type Request, type Service } from '../service/job.ts';
import { createTerminal, type Printer } from '../ui/terminal.ts';
import { toListingInput } from './ls-options.ts';
import { printListing } from './ls-print.ts';
import { printTally } from './status-print.ts';

const streamSchema = z.object({ isTTY: z.boolean().default(false), columns: z.number().default(0) });

/** `env` has only the variables that say how to print. */
const printRequest = z.object({
  cwd: z.string(),
  options: z.unknown(),
  env: z.record(z.string(), z.string().optional()),
  stdout: streamSchema,
  stderr: streamSchema,
});

export type PrintRequest = z.input<typeof printRequest>;

export type Printed = [stream: 'stdout' | 'stderr', text: string][];

function definePrinting<Options>(
  schema: z.ZodType<Options>,
  run: (ctx: Context, terminal: Printer, options: Options, service: Service) => Promise<void>,
): Request {
  return defineRequest(printRequest, async (ctx, request, service) => {
    const printed: Printed = [];
    const standIn = (stream: Printed[number][0]) => ({
      ...request[stream],
      write: (text: string) => printed.push([stream, text]),
    });
    const terminal = createTerminal({ stdout: standIn('stdout'), stderr: standIn('stderr') }, request.env);
    await run(
      { ...ctx, cwd: request.cwd, warn: terminal.warn },
      terminal,
      schema.parse(request.options),
      service,
    );
    return printed;
  });
}

const flag = z.boolean().default(false);

export const SHORT_CUT_REQUESTS: Record<string, Request> = {
  ls: definePrinting(
    z.object({ all: flag, json: flag, usage: flag, total: flag }),
    async (ctx, terminal, options, { feed }) =>
      printListing(terminal, options, await readListing(ctx, toListingInput(options), feed.measurer.current)),
  ),
  tally: definePrinting(z.object({ all: flag, json: flag }), async (ctx, terminal, options, { feed }) => {
    const tally = await tallyAgents(
      ctx,
      options,
      async (caller, agents) => feed.recent(agents) ?? feed.measurer.current.statuses(caller, agents),
    );
    printTally(terminal, options, tally);
  }),
};
