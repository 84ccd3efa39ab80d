import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import type { Task } from '../fleet/start/plan.ts';
import { checkModelMessage, checkModelTasks } from '../operations/model-input.ts';
import type { Call } from './tool.ts';

export const HOW_TO_ALLOW =
  'if the user agrees, pass permission_policy "allow", or start the server with --permission-policy allow';

function refusal(reason: string, instead: string): MusterError {
  return new MusterError('usage', `The permission policy refuses this: ${reason}. Nothing was done.`, {
    hint: `${instead}; or, ${HOW_TO_ALLOW}`,
  });
}

const GATED = {
  check: 'replaces the checks in config',
  config: 'names a file that chooses what is run',
  raw: 'lets a program take the message for a command',
  force: "discards work that can't be saved",
};

/** These become arguments of git. */
const REFS = ['base', 'branch', 'into'] as const;

type Guarded = { [Key in keyof typeof GATED]?: unknown } & {
  [Key in (typeof REFS)[number]]?: string | undefined;
};

export function guardInput({ policy }: Call, input: Guarded): void {
  if (policy === 'allow') return;
  for (const key of Object.keys(GATED) as (keyof typeof GATED)[]) {
    // `check: false` turns the checks off. For the others, false is the default.
    const isSet = input[key] !== undefined && (key === 'check' || input[key] !== false);
    if (isSet) throw refusal(`${key} ${GATED[key]}`, `leave out ${key}`);
  }
  for (const key of REFS) {
    if (input[key]?.trimStart().startsWith('-'))
      throw refusal(`${key} starts with a dash, like a flag`, 'name a branch');
  }
}

/** `tasks` have the call's own choices filled in. */
export async function guardTasks(call: Call, tasks: readonly Task[]): Promise<void> {
  if (call.policy === 'allow') return;
  for (const { base } of tasks) guardInput(call, { base });
  await checkModelTasks(call, tasks, refusal);
}

export async function guardMessage(call: Call, name: string, message: string): Promise<void> {
  if (call.policy !== 'allow') await checkModelMessage(call, await findAgent(call, name), message, refusal);
}
