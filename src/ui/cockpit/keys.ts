/** What each key does to the cockpit. A key that asks for more than a change of view also gives an intent. */
import type { Key } from 'node:readline';
import type { AgentJson } from '../../fleet/status/agent-json.ts';
import { type AgentIntent, type Cockpit, type Intent, type Prompt, selected } from './state.ts';

type Pressed = [Cockpit, Intent?];

/** The list that `?` shows. */
export const KEY_LIST = {
  '↑ ↓': 'Select an agent',
  Tab: 'Switch between its screen and its diff',
  'PgUp PgDn': 'Scroll',
  Enter: 'Attach. Its status bar shows the keys that lead back',
  e: 'Open its worktree in your editor',
  s: 'Send it a message',
  'a d': 'Approve or deny what it asks',
  '1 to 9': 'Answer its question with that choice',
  n: 'Start new agents on a task',
  u: 'Sync: bring it up to date with its base branch',
  v: 'Compare the attempts of its batch',
  p: 'Pick it, or the best of its batch, and kill the others',
  c: 'Checkpoint: land its work',
  k: 'Kill it',
  Esc: 'Close a report, or take back a question',
  q: 'Quit',
};

const PAGE = 10;

/** What Enter does with the text that has been typed. */
function enter(closed: Cockpit, prompt: Prompt): Pressed {
  const isOptional = prompt.verb === 'checkpoint' || prompt.verb === 'start';
  if (!isOptional && prompt.text.trim() === '') return [closed];
  if (prompt.verb !== 'task') return [closed, prompt];
  return [{ ...closed, prompt: { ...prompt, verb: 'start', task: prompt.text, text: '' } }];
}

function typeInto(cockpit: Cockpit, prompt: Prompt, { name, ctrl, sequence = '' }: Key): Pressed {
  const closed = { ...cockpit, prompt: undefined };
  const edit = (text: string): Pressed => [{ ...cockpit, prompt: { ...prompt, text } }];
  if (cockpit.isPasting)
    return edit(prompt.text + sequence.replace('\r', '\n').replace(/(?![\n\t])\p{Cc}/gu, ''));
  if (prompt.verb === 'kill') return name === 'y' ? [closed, prompt] : [closed];
  if (prompt.verb === 'pick') {
    if (name === 'b') return [closed, { ...prompt, verb: 'pick best' }];
    return name === 'y' ? [closed, prompt] : [closed];
  }
  if (name === 'escape' || (ctrl && name === 'c')) return [closed];
  if (name === 'return') return enter(closed, prompt);
  if (name === 'backspace') return edit([...prompt.text].slice(0, -1).join(''));
  if (ctrl && name === 'u') return edit('');
  return /\p{Cc}/u.test(sequence) ? [cockpit] : edit(prompt.text + sequence);
}

function pressOnAgent(cockpit: Cockpit, agent: AgentJson, name: string): Pressed {
  const move = (by: number): Pressed => {
    const { id } = cockpit.agents[cockpit.agents.indexOf(agent) + by] ?? agent;
    return [{ ...cockpit, scroll: 0, selectedId: id }];
  };
  const startsAtTop = cockpit.report !== undefined || cockpit.showing === 'diff';
  const scroll = (down: number): Pressed => [
    { ...cockpit, scroll: Math.max(0, cockpit.scroll + (startsAtTop ? down : -down)) },
  ];
  const act = (verb: AgentIntent['verb'], text = ''): Pressed => [cockpit, { verb, agent, text }];
  const ask = (verb: Extract<Prompt, AgentIntent>['verb'], text = ''): Pressed => [
    { ...cockpit, prompt: { verb, agent, text } },
  ];
  // A report hides the request, and nobody should answer what they can't see.
  if (cockpit.report && /^([ad1-9]|tab)$/.test(name)) return [{ ...cockpit, report: undefined, scroll: 0 }];
  if (/^[1-9]$/.test(name) && agent.request?.choices)
    return agent.request.multiple ? ask('answer', `${name} `) : act('answer', name);
  const bindings: Record<string, () => Pressed> = {
    up: () => move(-1),
    down: () => move(1),
    pageup: () => scroll(-PAGE),
    pagedown: () => scroll(PAGE),
    tab: () => [{ ...cockpit, scroll: 0, showing: cockpit.showing === 'screen' ? 'diff' : 'screen' }],
    return: () => act('attach'),
    e: () => act('edit'),
    s: () => ask('send'),
    a: () => act('approve'),
    d: () => act('deny'),
    u: () => act('sync'),
    v: () => act('compare'),
    p: () => ask('pick'),
    c: () => ask('checkpoint'),
    k: () => ask('kill'),
  };
  return bindings[name]?.() ?? [cockpit];
}

export function press(cockpit: Cockpit, key: Key): Pressed {
  const { name = '', ctrl, meta, sequence } = key;
  if (name === 'paste-start' || name === 'paste-end')
    return [{ ...cockpit, isPasting: name === 'paste-start' }];
  if (cockpit.prompt) return typeInto(cockpit, cockpit.prompt, key);
  // Pasted text is not a run of commands.
  if (cockpit.isPasting) return [cockpit];
  if (ctrl && name === 'c') return [cockpit, { verb: 'interrupt' }];
  if (cockpit.isShowingKeys || sequence === '?')
    return [{ ...cockpit, isShowingKeys: !cockpit.isShowingKeys }];
  // Node reports Esc as a key that is pressed with Meta.
  if (name === 'escape') return [{ ...cockpit, report: undefined, scroll: 0 }];
  if (ctrl || meta) return [cockpit];
  if (name === 'q') return [cockpit, { verb: 'quit' }];
  const agent = selected(cockpit);
  const repository = cockpit.repository ?? agent?.repository;
  if (name === 'n' && repository !== undefined)
    return [{ ...cockpit, prompt: { verb: 'task', repository, text: cockpit.unstartedTask ?? '' } }];
  return agent ? pressOnAgent(cockpit, agent, name) : [cockpit];
}
