/** Guards for acting on agents that the user didn't name. Each looks afresh, since checks can take minutes. */
import { mayBeWorking, whyUnfinished } from '../../agents/outcome.ts';
import { MusterError, toError } from '../../base/error.ts';
import { listed } from '../../base/words.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { readAgentStatus, readAgentStatuses } from '../status/read-status.ts';

export class UnfinishedError extends MusterError {
  /** Words to follow the agent's name. */
  readonly why: string;

  constructor(name: string, why: string) {
    super('check', `${name} ${why}, so nothing was landed.`, {
      hint: `to land its work as it is: muster checkpoint ${name}`,
    });
    this.why = why;
  }
}

/** Only finished work lands without being named. */
export async function requireFinished(ctx: Context, agent: Agent): Promise<void> {
  const seen = await readAgentStatus(ctx, agent);
  if (seen.silence) throw toError(seen.silence);
  const why = whyUnfinished(seen);
  if (why) throw new UnfinishedError(agent.name, why);
}

/** Returns the agents that can be killed without cutting a turn short, and warns that the others are left. */
export async function withoutWorking(ctx: Context, agents: readonly Agent[]): Promise<Agent[]> {
  // The kill itself reports a host that doesn't answer.
  const working = (await readAgentStatuses(ctx, agents)).filter(
    (seen) => mayBeWorking(seen) && !seen.silence,
  );
  if (working.length > 0) {
    const reasons = working.map((seen) => `${seen.agent.name} ${whyUnfinished(seen)}`);
    const names = working.map(({ agent }) => agent.name).join(' ');
    const [subject, object] = working.length === 1 ? ['it was', 'it'] : ['they were', 'them'];
    ctx.warn(`${listed(reasons)}, so ${subject} not killed. To kill ${object}: muster kill ${names}`);
  }
  return agents.filter(({ id }) => !working.some(({ agent }) => agent.id === id));
}
