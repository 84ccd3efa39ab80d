/** The two kinds of reviewer, a model and a command, behind one interface. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import { afterAwake } from '../../base/awake.ts';
import { formatDuration } from '../../base/duration.ts';
import { MusterError } from '../../base/error.ts';
import { parseJson, removeAll, uniqueId } from '../../base/files.ts';
import { lastLines } from '../../base/words.ts';
import type { BaseRuntime } from '../../coder/base/runtime.ts';
import { resolveModel } from '../../coder/models/choose.ts';
import { openResolved } from '../../coder/models/index.ts';
import { openRuntime } from '../../coder/open-runtime.ts';
import type { ReviewerSettings } from '../../config/reviewer.ts';
import type { Context } from '../context.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { runUserCommand } from '../workspace/user-command.ts';

/** `fault` is set for a reply that was paid for but must not be read as an answer. */
export type Reply = { text: string; costUsd: number | null; fault?: string | undefined };

export type Reviewer = {
  /** Tells this reviewer's stored answers from another's. */
  identity: string[];
  /** How many characters of task and diffs it can be shown. */
  room: number;
  ask(request: string): Promise<Reply>;
};

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const MOST_CHARACTERS = 120_000;

/** Code takes three or four characters a token, so this leaves a model room for the instructions and its reply. */
const CHARACTERS_PER_TOKEN = 2;

const SYSTEM_PROMPT = 'You are a careful, impartial reviewer of code.';

const STOP_FAULTS = {
  end: undefined,
  length: "Its reply was cut off at the model's limit.",
  refusal: 'The model refused to answer.',
};

const timedOut = (timeoutMs: number) =>
  new MusterError('timeout', `It gave no answer within ${formatDuration(timeoutMs)}.`, {
    hint: 'give it longer with timeout: under reviewer',
  });

async function openModelReviewer(
  ctx: Context,
  runtime: BaseRuntime,
  id: string,
  timeoutMs: number,
): Promise<Reviewer> {
  const target = resolveModel(runtime, id);
  const model = await openResolved(runtime, target);
  return {
    identity: ['model', target.id, target.url],
    room: Math.min(MOST_CHARACTERS, model.contextTokens * CHARACTERS_PER_TOKEN),
    async ask(text) {
      const deadline = new AbortController();
      const cancelDeadline = afterAwake(timeoutMs, () => deadline.abort());
      try {
        const { message, usage, stop } = await model.complete({
          system: SYSTEM_PROMPT,
          messages: [{ role: 'user', text }],
          tools: [],
          signal: AbortSignal.any([ctx.signal, deadline.signal]),
          onText() {},
          onReasoning() {},
          onRetry: (reason) => ctx.progress(`Reviewer: ${reason}`),
        });
        return { text: message.text, costUsd: usage.costUsd, fault: STOP_FAULTS[stop] };
      } catch (error) {
        throw deadline.signal.aborted ? timedOut(timeoutMs) : error;
      } finally {
        cancelDeadline();
      }
    },
  };
}

/** What `claude -p --output-format json` prints. Any command may use this form to report its cost. */
const envelopeSchema = z.object({
  result: z.string(),
  total_cost_usd: z.number().min(0).optional(),
  is_error: z.boolean().optional(),
});

function readOutput(output: string): Reply {
  const envelope = parseJson(envelopeSchema, output);
  if (!envelope) return { text: output, costUsd: null };
  const { result, total_cost_usd = null, is_error } = envelope;
  return { text: result, costUsd: total_cost_usd, fault: is_error ? 'It reported an error.' : undefined };
}

function openCommandReviewer(
  ctx: Context,
  runtime: BaseRuntime,
  { command, checkout }: { command: string; checkout: string },
  timeoutMs: number,
): Reviewer {
  // With an owner, the command counts as an agent's process, so a diff can't talk it into running `muster trust`.
  const env = { ...ctx.env, MUSTER_CHECKOUT: checkout, [OWNER_VARIABLE]: uniqueId() };
  return {
    identity: ['command', command],
    room: MOST_CHARACTERS,
    async ask(input) {
      // An empty folder, away from the worktrees, gives a program with tools no agent's files or instructions to find.
      const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-review-'));
      const options = { input, timeoutMs, signal: ctx.signal, separatesErrors: true };
      const ran = await runUserCommand({ cwd, env }, command, options).finally(() => removeAll(cwd));
      if (ran.timedOut) throw timedOut(timeoutMs);
      if (ran.exitCode === 0) return readOutput(ran.output);
      const ending = ran.signal ? `was ended by ${ran.signal}` : `exited with code ${ran.exitCode}`;
      throw new MusterError('failed', `Its command ${ending}.`, {
        output: lastLines(runtime.redact(ran.errors?.trim() || ran.output), 5).slice(-1000),
        hint:
          ran.exitCode === 127
            ? 'it runs in an empty folder, so name a script of the project as "$MUSTER_CHECKOUT"/PATH'
            : undefined,
      });
    },
  };
}

export async function openReviewer(
  ctx: Context,
  settings: ReviewerSettings,
  { config, checkout }: WorkspaceSettings,
): Promise<Reviewer> {
  const runtime = openRuntime({ env: ctx.env, paths: ctx.paths, config });
  const timeoutMs = settings.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return 'model' in settings
    ? openModelReviewer(ctx, runtime, settings.model, timeoutMs)
    : openCommandReviewer(ctx, runtime, { command: settings.command, checkout }, timeoutMs);
}
