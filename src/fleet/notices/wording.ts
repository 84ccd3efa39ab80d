/** The words of a notice about agents. */
import { describeLimit, usageLimitOf } from '../../agents/usage-limit.ts';
import { listed } from '../../base/text/words.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { type AgentEvent, eventOf } from './event.ts';
import type { Group } from './gather.ts';
import { type Notice, plainLine } from './notice.ts';

const TASK_LENGTH = 80;
const QUOTE_LENGTH = 200;
/** A notice about several agents has a line for each of this many. */
const AGENTS_QUOTED = 3;

const OF_SEVERAL: Record<AgentEvent, string> = {
  waiting: 'need an answer',
  limited: 'have hit a usage limit',
  finished: 'have finished',
  failed: 'have failed',
  interrupted: 'were interrupted',
  died: 'have died',
};

function whatHappened(seen: AgentStatus): string {
  const { request, status, exitCode } = seen;
  if (request) return `asks: ${request.summary}`;
  const event = eventOf(seen);
  if (event === 'interrupted') return 'was interrupted';
  if (event !== 'died') return `has ${event}`;
  if (status === 'stopped') return 'has lost its tmux session';
  return exitCode === undefined ? 'has died' : `exited with code ${exitCode}`;
}

function headlineOf(seen: AgentStatus): string {
  const limit = usageLimitOf(seen);
  if (limit) return plainLine(`${seen.agent.name} has hit its ${describeLimit(limit)}`, QUOTE_LENGTH);
  const detail = seen.detail && seen.detail !== seen.outcome ? ` (${seen.detail})` : '';
  return plainLine(`${seen.agent.name} ${whatHappened(seen)}${detail}`, QUOTE_LENGTH);
}

const taskOf = ({ agent }: AgentStatus) => plainLine(agent.prompt, TASK_LENGTH);

/** `messages` has what each agent last said, in the order of `group`, whose events are all of one kind. */
export function describeEvents(group: Group, messages: readonly (string | undefined)[]): Notice {
  const [first] = group;
  const event = eventOf(first) ?? 'died';
  const agents = group.map(({ agent }) => agent);
  const about = { event, agents, checkout: first.agent.checkout, configFile: first.agent.config_file };
  const saidBy = (n: number) => (event === 'waiting' ? '' : plainLine(messages[n] ?? '', QUOTE_LENGTH));
  const sharedTask = group.every((seen) => taskOf(seen) === taskOf(first)) ? taskOf(first) : '';
  const taskLine = sharedTask ? [`Task: ${sharedTask}`] : [];
  if (group.length === 1) {
    const said = saidBy(0) ? [`Last said: ${saidBy(0)}`] : [];
    return { ...about, headline: headlineOf(first), details: [...taskLine, ...said] };
  }

  const lines = group.slice(0, AGENTS_QUOTED).map((seen, n) => {
    const task = sharedTask || !taskOf(seen) ? '' : ` [${taskOf(seen)}]`;
    return `${headlineOf(seen)}${task}${saidBy(n) && `: ${saidBy(n)}`}`;
  });
  const names = listed(
    agents.map(({ name }) => name),
    10,
  );
  return {
    ...about,
    headline: `${group.length} agents ${OF_SEVERAL[event]}: ${names}`,
    details: [...taskLine, ...lines],
  };
}
