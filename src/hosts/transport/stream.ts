/** The protocol by which one process asks another to run steps. Each request and reply is a line of JSON. */
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import * as z from 'zod';
import {
  type ErrorKind,
  type ErrorOutcome,
  EXIT_CODES,
  MusterError,
  OUTCOMES,
  toError,
  toProblem,
} from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import { onLines } from '../../base/text/lines.ts';
import type { Context } from '../../fleet/context.ts';
import { parseInput } from '../../fleet/input.ts';

/** A piece of a use case that runs at the other end. Each side checks what the other sends. */
export type Step<Input = unknown, Output = unknown> = {
  name: string;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  run(ctx: Context, input: Input): Promise<Output>;
};

const MAX_LINE_BYTES = 64 * 1024 * 1024;

const problemSchema = z.object({
  kind: z.enum(Object.keys(EXIT_CODES) as ErrorKind[]),
  message: z.string(),
  hint: z.string().optional(),
  output: z.string().optional(),
  files: z.array(z.string()).optional(),
  outcome: z.enum(Object.keys(OUTCOMES) as ErrorOutcome[]).optional(),
  reason: z.string().optional(),
});

/** A request to run a step. One with no `name` cancels the earlier request that has its `id`. */
const askSchema = z.object({ id: z.int(), name: z.string().optional(), input: z.unknown().optional() });

const replySchema = z.discriminatedUnion('type', [
  /** boot.js sends `build` to ask for a copy of muster, and `beat` to show that the host is alive. */
  z.object({ type: z.enum(['build', 'ready', 'beat']) }),
  z.object({ type: z.enum(['progress', 'warn']), id: z.int(), text: z.string() }),
  z.object({
    type: z.literal('done'),
    id: z.int(),
    output: z.unknown().optional(),
    problem: problemSchema.optional(),
  }),
]);

type Reply = z.infer<typeof replySchema>;

/** Serves until the other end leaves, which interrupts what is running as Ctrl+C would. */
export async function serveSteps(
  ctx: Context,
  steps: readonly Step[],
  from: Readable,
  to: Writable,
): Promise<void> {
  const running = new Map<number, { cancel: AbortController; done: Promise<void> }>();
  const send = (reply: Reply) => void to.write(`${JSON.stringify(reply)}\n`);

  async function perform(
    { id, name, input }: z.infer<typeof askSchema>,
    signal: AbortSignal,
  ): Promise<Reply> {
    const teller = (type: 'progress' | 'warn') => (text: string) => send({ type, id, text });
    try {
      const step = steps.find((each) => each.name === name);
      if (!step) throw new MusterError('usage', `There is no step ${name}.`);
      const here = { ...ctx, signal, progress: teller('progress'), warn: teller('warn') };
      return { type: 'done', id, output: await step.run(here, parseInput(step.input, input)) };
    } catch (error) {
      return { type: 'done', id, problem: toProblem(error) };
    }
  }

  to.on('error', () => {});
  onLines(from, MAX_LINE_BYTES, (line) => {
    const ask = parseJson(askSchema, line);
    if (!ask) return;
    if (ask.name === undefined) return running.get(ask.id)?.cancel.abort();
    const cancel = new AbortController();
    const done = perform(ask, cancel.signal)
      .then(send)
      .finally(() => running.delete(ask.id));
    running.set(ask.id, { cancel, done });
  });
  send({ type: 'ready' });
  await once(from.resume(), 'close', { signal: ctx.signal }).catch(() => {});
  from.destroy();
  for (const { cancel } of running.values()) cancel.abort();
  await Promise.all([...running.values()].map(({ done }) => done));
}

type Asking = { ctx: Context; resolve(output: unknown): void; reject(error: unknown): void };

export type Channel = ReturnType<typeof openChannel>;

/**
 * Opens the asking end of a stream. `onBusy` is called when the first request is made and when the last is
 * answered, and `build` gives the packed build if the other end asks for it.
 */
export function openChannel(
  from: Readable,
  to: Writable,
  listeners: { onBusy(isBusy: boolean): void; build?(): string },
) {
  const asked = new Map<number, Asking>();
  let serial = 0;
  // Requests wait here until the other end is ready, because boot.js would take them for the build.
  let held: string[] | undefined = [];
  let failure: Error | undefined;
  const send = (ask: z.infer<typeof askSchema>) => {
    const line = `${JSON.stringify(ask)}\n`;
    if (held) held.push(line);
    else to.write(line);
  };

  to.on('error', () => {});
  // A line that is not a reply comes from a login script, and is skipped.
  onLines(from, MAX_LINE_BYTES, (line) => {
    const reply = parseJson(replySchema, line);
    if (reply?.type === 'build') to.write(`${listeners.build?.()}\n`);
    if (reply?.type === 'ready') {
      to.write(held?.join('') ?? '');
      held = undefined;
    }
    if (!reply || !('id' in reply)) return;
    const asking = asked.get(reply.id);
    if (reply.type !== 'done') asking?.ctx[reply.type](reply.text);
    else if (reply.problem) asking?.reject(toError(reply.problem));
    else asking?.resolve(reply.output);
  });

  return {
    /** The caller's signal cancels the step, and ends the wait for it. */
    async ask<Input, Output>(
      ctx: Context,
      step: Omit<Step<Input, Output>, 'run' | 'input'>,
      input: Input,
    ): Promise<Output> {
      if (failure) throw failure;
      ctx.signal.throwIfAborted();
      const id = ++serial;
      const cancel = () => {
        send({ id });
        asked.get(id)?.reject(ctx.signal.reason);
      };
      ctx.signal.addEventListener('abort', cancel);
      const output = await new Promise((resolve, reject) => {
        if (asked.set(id, { ctx, resolve, reject }).size === 1) listeners.onBusy(true);
        send({ id, name: step.name, input });
      }).finally(() => {
        ctx.signal.removeEventListener('abort', cancel);
        asked.delete(id);
        if (asked.size === 0) listeners.onBusy(false);
      });
      const parsed = step.output.safeParse(output);
      if (parsed.success) return parsed.data;
      throw new MusterError('failed', `A host's answer to ${step.name} is not understood.`, {
        output: z.prettifyError(parsed.error),
      });
    },
    isOpened: () => held === undefined,
    fail(error: Error): void {
      failure = error;
      for (const { reject } of asked.values()) reject(error);
    },
  };
}
