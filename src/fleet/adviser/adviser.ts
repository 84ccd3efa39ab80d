/**
 * An adviser is a model or a command that the config names to answer one request in text: the reviewer, or the writer
 * of commit messages. This file puts the two kinds behind one interface.
 */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import { afterAwake } from '../../base/awake.ts';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { parseJson, removeAll, uniqueId } from '../../base/files.ts';
import { formatDuration } from '../../base/text/duration.ts';
import { lastLines } from '../../base/text/words.ts';
import type { BaseRuntime } from '../../coder/base/runtime.ts';
import { resolveModel } from '../../coder/models/choose.ts';
import { openResolved } from '../../coder/models/index.ts';
import { openRuntime } from '../../coder/open-runtime.ts';
import type { AdviserSettings } from '../../config/adviser.ts';
import { git } from '../../git/git.ts';
import type { Context } from '../context.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { runUserCommand } from '../workspace/user-command.ts';

/** `fault` is set for a reply that was paid for but must not be read as an answer. */
export type Reply = { text: string; costUsd: number | null; fault?: string | undefined };

/** What an adviser is for. */
export type Role = {
  /** The config key that names it. */
  key: string;
  /** What a line of progress calls it. */
  title: string;
  /** A model's system prompt. */
  system: string;
  /** How long it has to answer, unless the config says. */
  timeoutMs: number;
};

export type Adviser = {
  /** Tells this adviser's stored answers from another's. */
  identity: string[];
  /** How many characters of task and diffs it can be shown. */
  room: number;
  ask(request: string): Promise<Reply>;
};

const MOST_CHARACTERS = 120_000;

/** Code takes three or four characters a token, so this leaves a model room for the instructions and its reply. */
const CHARACTERS_PER_TOKEN = 2;

const STOP_FAULTS = {
  end: undefined,
  length: "Its reply was cut off at the model's limit.",
  refusal: 'The model refused to answer.',
};

const timedOut = ({ key, timeoutMs }: Role) =>
  new MusterError('timeout', `It gave no answer within ${formatDuration(timeoutMs)}.`, {
    hint: `give it longer with timeout: under ${key}`,
  });

async function openModelAdviser(
  ctx: Context,
  runtime: BaseRuntime,
  id: string,
  role: Role,
): Promise<Adviser> {
  const target = resolveModel(runtime, id);
  const model = await openResolved(runtime, target);
  return {
    identity: ['model', target.id, target.url],
    room: Math.min(MOST_CHARACTERS, model.contextTokens * CHARACTERS_PER_TOKEN),
    async ask(text) {
      const deadline = new AbortController();
      const cancelDeadline = afterAwake(role.timeoutMs, () => deadline.abort());
      try {
        const { message, usage, stop } = await model.complete({
          system: role.system,
          messages: [{ role: 'user', text }],
          tools: [],
          signal: AbortSignal.any([ctx.signal, deadline.signal]),
          onText() {},
          onReasoning() {},
          onRetry: (reason) => ctx.progress(`${role.title}: ${reason}`),
        });
        return { text: message.text, costUsd: usage.costUsd, fault: STOP_FAULTS[stop] };
      } catch (error) {
        throw deadline.signal.aborted ? timedOut(role) : error;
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

function openCommandAdviser(
  ctx: Context,
  runtime: BaseRuntime,
  { command, checkout }: { command: string; checkout: string },
  role: Role,
): Adviser {
  // With an owner, the command counts as an agent's process, so a diff can't talk it into running `muster trust`.
  const env = { ...ctx.env, MUSTER_CHECKOUT: checkout, [OWNER_VARIABLE]: uniqueId() };
  return {
    identity: ['command', command],
    room: MOST_CHARACTERS,
    async ask(input) {
      // An empty folder, away from the worktrees, gives a program with tools no agent's files or instructions to find.
      const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-adviser-'));
      const options = { input, timeoutMs: role.timeoutMs, signal: ctx.signal, separatesErrors: true };
      const ran = await runUserCommand({ cwd, env }, command, options).finally(() => removeAll(cwd));
      if (ran.timedOut) throw timedOut(role);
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

export async function openAdviser(
  ctx: Context,
  role: Role,
  settings: AdviserSettings,
  { config, checkout }: Pick<WorkspaceSettings, 'config' | 'checkout'>,
): Promise<Adviser> {
  const runtime = openRuntime({ env: ctx.env, paths: ctx.paths, config });
  const timed = { ...role, timeoutMs: settings.timeoutMs ?? role.timeoutMs };
  return 'model' in settings
    ? openModelAdviser(ctx, runtime, settings.model, timed)
    : openCommandAdviser(ctx, runtime, { command: settings.command, checkout }, timed);
}

/** The patch between two trees, with `context` lines around each change. A file over a megabyte counts as binary. */
export function readPatchForAdviser(at: Place, from: string, to: string, context: number): Promise<string> {
  return git(at, ['diff-tree', '-r', '-p', '--find-renames', `--unified=${context}`, from, to], {
    config: { 'core.bigFileThreshold': '1m', 'core.quotePath': 'false' },
    env: { GIT_DIFF_OPTS: undefined },
  });
}
