/**
 * A model must not choose what is run. These checks refuse a task or a message that could do so, through the name of
 * a program or through text that a program would take for a command or a flag. MCP and the team's tools share them.
 */

import { resolveProgram } from '../agents/program.ts';
import { ADAPTERS, findAdapter } from '../agents/programs/index.ts';
import { listed } from '../base/text/words.ts';
import { expandAgents } from '../config/agents-spec.ts';
import type { Config } from '../config/load.ts';
import type { Context } from '../fleet/context.ts';
import { openProject, readConfig, safeConfigOf } from '../fleet/project.ts';
import { defaultAgents } from '../fleet/start/default-program.ts';
import type { Task } from '../fleet/start/plan.ts';
import type { Agent } from '../state/record.ts';

/** Builds the error in the front end's own words, from what is wrong and what the model could do instead. */
export type Refusal = (reason: string, instead: string) => Error;

/** Matches names such as `sonnet[1m]`, `ollama/qwen3:8b` and `claude-opus-4@20250514`. */
const MODEL_NAME = /^\w[\w.:/@+[\]-]*$/;

const COMMAND_MARK = /^\s*[!/]/;

/** The programs that a model may name: those with an adapter, and those that config names. */
export function knownPrograms(config: Config): string[] {
  // Paths are left out. Config's are relative to the checkout and a caller's to its own folder, so they could differ.
  const defaults = (config.defaultAgents ?? [])
    .map(({ program }) => program)
    .filter((name) => !name.includes('/'));
  return [...new Set([...ADAPTERS.map(({ name }) => name), ...Object.keys(config.agents), ...defaults])];
}

export function refuseFlagLike(key: string, value: unknown, refusal: Refusal): void {
  if (typeof value === 'string' && value.trimStart().startsWith('-'))
    throw refusal(`${key} starts with a dash, like a flag`, 'name a branch');
}

/** Each task must already hold the `agents` and `model` that it inherits from the call. */
export async function checkModelTasks(ctx: Context, tasks: readonly Task[], refusal: Refusal): Promise<void> {
  const { checkout } = await openProject(ctx);
  const config = await readConfig(ctx, checkout);
  const known = knownPrograms(config);
  for (const { prompt, agents, model } of tasks) {
    if (COMMAND_MARK.test(prompt))
      throw refusal('a program could take a leading ! or / for a command', 'start with a word');
    if (model !== undefined && !MODEL_NAME.test(model))
      throw refusal(`"${model}" is not a plain model name`, 'give a name such as sonnet or openai/gpt-5');
    for (const program of new Set(expandAgents(agents, defaultAgents(ctx, config)))) {
      if (agents !== undefined && !known.includes(program)) {
        throw refusal(
          `"${program}" is neither a program that muster knows nor one named in config`,
          `choose from ${listed(known)}`,
        );
      }
      // An adapter keeps a prompt from being read as a flag. Any other program gets it as a bare argument.
      const lookup = { ...ctx, cwd: checkout, configured: config.agents, checkout, model };
      if (prompt.trimStart().startsWith('-') && !resolveProgram(program, lookup).stored.adapter)
        throw refusal(
          `${program} could take a prompt that starts with a dash for a flag`,
          'start with a word',
        );
    }
  }
}

export async function checkModelMessage(
  ctx: Context,
  agent: Agent,
  message: string,
  refusal: Refusal,
): Promise<void> {
  const adapter = findAdapter(agent.program.adapter);
  if (adapter?.deliver) return;
  // Without an adapter's `deliver`, the program gets the text as it is, and that program may be a shell.
  if (!adapter && !knownPrograms(await safeConfigOf(ctx, agent)).includes(agent.model)) {
    throw refusal(
      `${agent.name} runs ${agent.model}, which muster doesn't know and which could take a message for a command`,
      'name that program under "agents:" in muster.yaml',
    );
  }
  if (COMMAND_MARK.test(message))
    throw refusal(`${agent.model} could take a leading ! or / for a command`, 'start with a word');
}
