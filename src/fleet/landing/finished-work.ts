/** Guards for acting on agents that the user didn't name. Each reads their status anew, since checks can take minutes. */
import { mayBeWorking, whyUnfinished } from '../../agents/outcome.ts';
import { MusterError, toError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { readAgentStatus, readAgentStatuses } from '../status/read-status.ts';

export class UnfinishedError extends MusterError {
  /** Why the agent has not finished, as words to follow its name. */
  readonly why: string;

  constructor(name: string, why: string) {
    super('check', `${name} ${why}, so nothing was landed.`, {
      hint: `to land its work as it is: muster checkpoint ${name}`,
    });
    this.why = why;
  }
}

/** Throws unless the agent has finished, since only finished work lands without being named. */
export async function requireFinished(ctx: Context, agent: Agent): Promise<void> {
  const status = await readAgentStatus(ctx, agent);
  if (status.silence) throw toError(status.silence);
  const why = whyUnfinished(status);
  if (why) throw new UnfinishedError(agent.name, why);
}

/** Returns the agents that can be killed without cutting a turn short, and warns that the others are left. */
export async function withoutWorking(ctx: Context, agents: readonly Agent[]): Promise<Agent[]> {
  // An agent whose host doesn't answer stays in the list, so that the kill reports that.
  const working = (await readAgentStatuses(ctx, agents)).filter(
    (status) => mayBeWorking(status) && !status.silence,
  );
  if (working.length > 0) {
    const reasons = working.map((status) => `${status.agent.name} ${whyUnfinished(status)}`);
    const names = working.map(({ agent }) => agent.name).join(' ');
    const subject = working.length === 1 ? 'it was' : 'they were';
    const object = working.length === 1 ? 'it' : 'them';
    ctx.warn(`${listed(reasons)}, so ${subject} not killed. To kill ${object}: muster kill ${names}`);
  }
  return agents.filter(({ id }) => !working.some(({ agent }) => agent.id === id));
}
