/**
 * This folder has the tools with which a lead directs its workers. This file has what they share: finding the lead's
 * own workers, asking the user about changed config, and bounding results.
 */
import type * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { CoderRuntime } from '../../coder/runtime.ts';
import { clip, MAX_RESULT_CHARS } from '../../coder/tools/bounds.ts';
import { defineTool, type PreparedCall, type Tool, type ToolContext } from '../../coder/tools/tool.ts';
import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import { openProject, readSafeConfig } from '../../fleet/project.ts';
import { workersOf } from '../../fleet/start/worker-limits.ts';
import type { Refusal } from '../../operations/model-input.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';

export type Team = { ctx: Context; conversation: string };

/**
 * What a tool is given for one call. The signal of `ctx` aborts with the turn, and its environment has no
 * provider keys, because checks run code that a worker wrote.
 */
type TeamCall = {
  ctx: Context;
  team: Team;
  tool: ToolContext;
  config: Config;
  /** All of this lead's workers. */
  workers: Agent[];
};

type Definition<Input> = Pick<Tool, 'name' | 'description'> & {
  kind: 'read' | 'other';
  /** Set for a tool of the kind `read` that may nevertheless run a command from config. */
  runsCommands?: boolean;
  input: z.ZodType<Input>;
  prepare(input: Input, call: TeamCall): Promise<Omit<PreparedCall, 'action'>>;
};

/** The config keys that say what muster runs, or which files it writes where. */
const COMMAND_KEYS = [
  'agents',
  'setup',
  'teardown',
  'devCommand',
  'check',
  'notify',
  'copy',
  'worktreeRoot',
  'team',
] as const;

/**
 * The config that the user last agreed to. With no entry, it is the config that the conversation opened with.
 */
const agreed = new WeakMap<CoderRuntime, Config>();

/**
 * Names the command keys that changed since the user last agreed. The user is asked about those, because a
 * lead that may edit files could write a command into muster.yaml and have a worker or a check run it.
 */
function configChanges(runtime: CoderRuntime, now: Config): string[] {
  const before = agreed.get(runtime) ?? runtime.config;
  // A program's `env` may hold keys, so only names are given.
  return COMMAND_KEYS.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(now[key]));
}

export const refusal: Refusal = (reason, instead) =>
  new MusterError('usage', `Refused: ${reason}. Nothing was done.`, { hint: instead });

export function findWorker({ workers }: TeamCall, name: string): Agent {
  const worker = workers.find((each) => each.name === name.trim().toLowerCase());
  if (worker) return worker;
  const names = workers.map((each) => each.name);
  throw new MusterError('usage', `You have no worker named ${name}.`, {
    hint: names.length > 0 ? `your workers are ${listed(names)}` : 'start one with start_workers',
  });
}

/** Finds the named workers, or all of the lead's workers if none is named. */
export function findWorkers(call: TeamCall, names: readonly string[] = []): Agent[] {
  if (names.length > 0) return [...new Set(names.map((name) => findWorker(call, name)))];
  if (call.workers.length > 0) return call.workers;
  throw new MusterError('usage', 'You have no workers.', { hint: 'start one with start_workers' });
}

export const namesOf = (workers: readonly Agent[]) => listed(workers.map(({ name }) => name));

export const READ_ON = 'see its log with read_worker';

/**
 * Joins one paragraph for each worker. Each is cut to an equal share, so that a long one can't crowd out the
 * next.
 */
export const paragraphs = (texts: readonly string[]) =>
  texts.map((text) => clip(text, Math.floor(MAX_RESULT_CHARS / (texts.length + 1)), READ_ON)).join('\n\n');

export function teamTool<Input>({ prepare, runsCommands, ...spec }: Definition<Input>): (team: Team) => Tool {
  return (team) =>
    defineTool({
      ...spec,
      async prepare(input, tool) {
        const warnings: string[] = [];
        const warn = (message: string) => void warnings.push(`warning: ${message}`);
        const ctx = { ...team.ctx, env: tool.env, signal: tool.signal, progress() {}, warn };
        const config = await readSafeConfig({ ...ctx, warn() {} }, (await openProject(ctx)).checkout);
        const workers = workersOf(readAgents(ctx.paths), team.conversation);
        const prepared = await prepare(input, { ctx, team, tool, config, workers });

        const changes = spec.kind === 'other' || runsCommands ? configChanges(tool.runtime, config) : [];
        const reasons = [
          prepared.confirm?.reason,
          changes.length > 0 &&
            `config has changed under ${listed(changes, changes.length)}, and this may use that`,
        ].filter(Boolean);
        return {
          ...prepared,
          ...((spec.kind === 'other' || reasons.length > 0) && { action: { type: 'tool', name: spec.name } }),
          ...(reasons.length > 0 && { confirm: { ...prepared.confirm, reason: reasons.join('; ') } }),
          async run() {
            if (changes.length > 0) agreed.set(tool.runtime, config);
            const result = await prepared.run();
            return {
              ...result,
              text: clip(
                [...new Set(warnings), result.text].join('\n'),
                MAX_RESULT_CHARS,
                'name fewer workers',
              ),
            };
          },
        };
      },
    });
}
