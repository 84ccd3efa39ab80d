/** A conversation's settings, as ACP's modes and config options. */
import type { SessionConfigOption, SessionModeState } from '@agentclientprotocol/sdk';
import { MusterError } from '../base/error.ts';
import { listed } from '../base/text/words.ts';
import type { Choices, Settings } from '../coder/settings.ts';
import { AUTONOMIES, type Autonomy, MODES as WORK_MODES } from '../config/coder.ts';

type Menus = { models: string[]; profiles: string[] };

const MODES: Record<Autonomy, { name: string; description: string }> = {
  ask: { name: 'Ask', description: 'Asks before edits and commands' },
  edits: { name: 'Edits', description: 'Edits files unasked, and asks before commands' },
  full: { name: 'Full', description: 'Asks only what the approval rules keep for you' },
};

export function modesOf({ autonomy }: Settings): SessionModeState {
  return { currentModeId: autonomy, availableModes: AUTONOMIES.map((id) => ({ id, ...MODES[id] })) };
}

function select(id: string, name: string, currentValue: string, values: string[]): SessionConfigOption {
  const options = [...new Set([...values, currentValue])].map((value) => ({ value, name: value }));
  return { type: 'select', id, name, currentValue, options };
}

/**
 * The autonomy is offered here as well as in `modesOf`, because a client that shows config options ignores
 * `modes`.
 */
export function optionsOf(settings: Settings, { models, profiles }: Menus): SessionConfigOption[] {
  const options = AUTONOMIES.map((value) => ({ value, ...MODES[value] }));
  return [
    {
      type: 'select',
      id: 'mode',
      name: 'Autonomy',
      category: 'mode',
      currentValue: settings.autonomy,
      options,
    },
    { ...select('model', 'Model', settings.model, models), category: 'model' },
    select('profile', 'Profile', settings.profile, profiles),
    select('work', 'Build or plan', settings.mode, [...WORK_MODES]),
  ];
}

function oneOf<Word extends string>(words: readonly Word[], value: string): Word {
  const word = words.find((known) => known === value);
  if (word) return word;
  throw new MusterError('usage', `There is no mode ${value}, only ${listed(words)}.`);
}

export function changeFor(id: string, value: string | boolean): Choices {
  if (typeof value !== 'string') throw new MusterError('usage', `${id} can't be set to ${value}.`);
  if (id === 'model') return { model: value };
  if (id === 'profile') return { profile: value };
  if (id === 'mode') return { autonomy: oneOf(AUTONOMIES, value) };
  if (id === 'work') return { mode: oneOf(WORK_MODES, value) };
  throw new MusterError('usage', `There is no option ${id}, only mode, model, profile and work.`);
}
