/**
 * This folder is the cockpit, the interactive view of `ls -w`. This file has the cockpit as data, and what each key
 * does to it. view.ts draws it.
 */
import type { Key } from 'node:readline';
import type { Status } from '../../agents/status.ts';
import type { AgentJson } from '../../fleet/status/agent-json.ts';

/** A question in the bottom line. It holds its agent, so that the list can change meanwhile. */
export type Prompt = { verb: 'send' | 'checkpoint' | 'kill'; agent: AgentJson; text: string };

export type Cockpit = {
  /** Those that need the user first. */
  agents: AgentJson[];
  selectedId?: string | undefined;
  showing: 'screen' | 'diff';
  /** Lines scrolled away from the preview's natural end. */
  scroll: number;
  prompt?: Prompt | undefined;
  isPasting?: boolean;
};

export type Intent =
  | { verb: 'quit' | 'interrupt' }
  | { verb: Prompt['verb'] | 'attach' | 'approve' | 'deny'; agent: AgentJson; text: string };

/** `running` and `unknown` rank alike, or rows would jump whenever a program paused. */
const URGENCY: Record<Status, number> = {
  waiting: 0,
  exited: 1,
  ready: 2,
  stopped: 3,
  running: 4,
  unknown: 4,
  starting: 4,
  queued: 5,
};
const PAGE = 10;

/** An idle agent whose turn went wrong needs a look as much as one that has exited. */
const urgencyOf = ({ status, outcome }: AgentJson) =>
  status === 'ready' && (outcome === 'failed' || outcome === 'interrupted')
    ? URGENCY.exited
    : URGENCY[status];

export const selected = ({ agents, selectedId }: Cockpit) => agents.find(({ id }) => id === selectedId);

/** The selection stays on its agent wherever that moves, so a key never lands on another. */
export function withAgents(cockpit: Cockpit, unsorted: readonly AgentJson[]): Cockpit {
  const agents = unsorted.toSorted(
    (a, b) => urgencyOf(a) - urgencyOf(b) || (a.request?.since ?? '').localeCompare(b.request?.since ?? ''),
  );
  return { ...cockpit, agents, selectedId: (selected({ ...cockpit, agents }) ?? agents[0])?.id };
}

function typeInto(cockpit: Cockpit, prompt: Prompt, { name, ctrl, sequence = '' }: Key): [Cockpit, Intent?] {
  const closed = { ...cockpit, prompt: undefined };
  const edit = (text: string): [Cockpit] => [{ ...cockpit, prompt: { ...prompt, text } }];
  if (cockpit.isPasting)
    return edit(prompt.text + sequence.replace('\r', '\n').replace(/(?![\n\t])\p{Cc}/gu, ''));
  if (prompt.verb === 'kill') return name === 'y' ? [closed, prompt] : [closed];
  if (name === 'escape' || (ctrl && name === 'c')) return [closed];
  if (name === 'return')
    return prompt.verb === 'send' && prompt.text.trim() === '' ? [closed] : [closed, prompt];
  if (name === 'backspace') return edit([...prompt.text].slice(0, -1).join(''));
  if (ctrl && name === 'u') return edit('');
  return /\p{Cc}/u.test(sequence) ? [cockpit] : edit(prompt.text + sequence);
}

export function press(cockpit: Cockpit, key: Key): [Cockpit, Intent?] {
  const { name, ctrl, meta } = key;
  if (name === 'paste-start' || name === 'paste-end')
    return [{ ...cockpit, isPasting: name === 'paste-start' }];
  if (cockpit.prompt) return typeInto(cockpit, cockpit.prompt, key);
  // Pasted text is not a run of commands.
  if (cockpit.isPasting) return [cockpit];
  if (ctrl || meta) return ctrl && name === 'c' ? [cockpit, { verb: 'interrupt' }] : [cockpit];
  if (name === 'q') return [cockpit, { verb: 'quit' }];
  const agent = selected(cockpit);
  if (!agent) return [cockpit];

  const move = (by: number): [Cockpit] => [
    { ...cockpit, scroll: 0, selectedId: (cockpit.agents[cockpit.agents.indexOf(agent) + by] ?? agent).id },
  ];
  const scroll = (down: number): [Cockpit] => [
    { ...cockpit, scroll: Math.max(0, cockpit.scroll + (cockpit.showing === 'diff' ? down : -down)) },
  ];
  const ask = (verb: Prompt['verb']): [Cockpit] => [{ ...cockpit, prompt: { verb, agent, text: '' } }];
  const bindings: Record<string, () => [Cockpit, Intent?]> = {
    up: () => move(-1),
    down: () => move(1),
    pageup: () => scroll(-PAGE),
    pagedown: () => scroll(PAGE),
    tab: () => [{ ...cockpit, scroll: 0, showing: cockpit.showing === 'screen' ? 'diff' : 'screen' }],
    return: () => [cockpit, { verb: 'attach', agent, text: '' }],
    a: () => [cockpit, { verb: 'approve', agent, text: '' }],
    d: () => [cockpit, { verb: 'deny', agent, text: '' }],
    s: () => ask('send'),
    c: () => ask('checkpoint'),
    k: () => ask('kill'),
  };
  return bindings[name ?? '']?.() ?? [cockpit];
}
