/**
 * This folder is the cockpit, the interactive view of `ls -w`. This file has the cockpit as data, keys.ts what each key
 * does to it, and view.ts draws it.
 */
import type { Status } from '../../agents/status.ts';
import type { AgentJson } from '../../fleet/status/agent-json.ts';

/** What is to be done to one agent. `text` is what the user typed for it, if anything. */
export type AgentIntent = {
  verb:
    | 'attach'
    | 'edit'
    | 'send'
    | 'approve'
    | 'deny'
    | 'answer'
    | 'sync'
    | 'checkpoint'
    | 'compare'
    | 'pick'
    | 'pick best'
    | 'kill';
  agent: AgentJson;
  text: string;
};

/** `text` holds the programs, as `--agents` takes them, and is empty for the default. */
export type StartIntent = { verb: 'start'; repository: string; task: string; text: string };

export type Intent = { verb: 'quit' | 'interrupt' } | AgentIntent | StartIntent;

/** A question in the bottom line. It holds its agent, so that the list can change meanwhile. */
export type Prompt =
  | (AgentIntent & { verb: 'send' | 'answer' | 'checkpoint' | 'pick' | 'kill' })
  | { verb: 'task'; repository: string; text: string }
  | StartIntent;

/** A result that is too long for the bottom line. It takes the preview's place until it is closed. */
export type Report = { title: string; render(width: number): string[] };

export type Cockpit = {
  /** Those that need the user first. */
  agents: AgentJson[];
  /** The checkout that the cockpit was opened in, if any. */
  repository?: string | undefined;
  selectedId?: string | undefined;
  showing: 'screen' | 'diff';
  report?: Report | undefined;
  /** Lines scrolled away from the preview's natural end. */
  scroll: number;
  prompt?: Prompt | undefined;
  /** A task that could not be started. It is offered again, so that it need not be typed twice. */
  unstartedTask?: string | undefined;
  isPasting?: boolean;
  isShowingKeys?: boolean;
};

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
