/** Describes a project's settings as lines for the user to read before trusting them. */

import { isDeepStrictEqual } from 'node:util';
import { shellWord } from '../../base/text/words.ts';
import type { ProgramSettings } from '../../config/schema.ts';
import type { Guarded, Setting, TrustQuestion } from '../../state/trust.ts';
import { INCLUDE_FILE } from '../../worktree/include-file.ts';
import { GUARDED_KEYS, type GuardedKey } from './settings.ts';
import type { TrustState } from './trust-state.ts';

export const nameOf = (key: GuardedKey) => (key === 'worktreeinclude' ? INCLUDE_FILE : key);

type StoredProgram = NonNullable<Guarded['agents']>[string];

const own = <T>(record: Record<string, T> | undefined, name: string) =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;

function programLines(program: StoredProgram, textOf: (variable: string) => string): string[] {
  const { command, use, model, args, env = {}, status = {} } = program;
  const fields = {
    command: command?.map(shellWord).join(' '),
    use,
    model,
    args: args?.map(shellWord).join(' '),
  };
  return [
    ...Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}`)),
    ...Object.keys(env)
      .sort()
      .map((variable) => `env: ${variable}=${textOf(variable)}`),
    ...Object.entries(status).map(([state, pattern]) => `status.${state}: ${pattern}`),
  ];
}

function programChange(
  before: StoredProgram | undefined,
  after: StoredProgram | undefined,
  env: ProgramSettings['env'],
) {
  const present = (variable: string) => own(env, variable) ?? '';
  // Only a digest of an earlier value is stored.
  const earlier = (variable: string) =>
    own(before?.env, variable) === own(after?.env, variable) ? present(variable) : '(an earlier value)';
  return {
    was: before ? programLines(before, earlier) : null,
    now: after ? programLines(after, present) : null,
  };
}

const timeoutNote = (timeoutMs: number | undefined) => (timeoutMs ? ` (timeout ${timeoutMs / 1000}s)` : '');

function adviserLines(adviser: Guarded['reviewer']): string[] | null {
  if (!adviser) return null;
  const who = 'model' in adviser ? `model: ${adviser.model}` : `command: ${adviser.command}`;
  return [who + timeoutNote(adviser.timeoutMs)];
}

function linesOf(settings: Guarded, key: Exclude<GuardedKey, 'agents'>): string[] | null {
  if (key === 'check') {
    const lines = settings.check?.map(({ name, command, timeoutMs }) => {
      const label = name === 'check' || name === command ? '' : `${name}: `;
      return `${label}${command}${timeoutNote(timeoutMs)}`;
    });
    return lines ?? null;
  }
  if (key === 'reviewer' || key === 'commitMessage') return adviserLines(settings[key]);
  if (key === 'budget')
    return settings.budget ? Object.entries(settings.budget).map((limit) => limit.join(': ')) : null;
  const value = settings[key];
  return value === undefined ? null : [value].flat().map(String);
}

/** Lists every setting that needs trust, with each program on its own. A removal is listed until it is trusted. */
export function listSettings({ now, record, untrusted, layers }: TrustState): Setting[] {
  // A revoked setting is shown as new, unless what is to be trusted is its removal.
  const isShownAsNew = (present: unknown) => record?.revoked && present !== undefined;
  const before = record?.settings ?? {};
  const settings = GUARDED_KEYS.flatMap((key): Setting[] => {
    const trusted = !untrusted.includes(key);
    if (key !== 'agents') {
      const was = isShownAsNew(now[key]) ? null : linesOf(before, key);
      return [{ name: nameOf(key), trusted, was, now: linesOf(now, key) }];
    }
    return Object.keys({ ...before.agents, ...now.agents }).map((name) => {
      const after = own(now.agents, name);
      const earlier = isShownAsNew(after) ? undefined : own(before.agents, name);
      const change = programChange(earlier, after, own(layers.project.agents, name)?.env);
      return { name: `agents.${name}`, trusted: trusted || isDeepStrictEqual(earlier, after), ...change };
    });
  });
  return settings.filter((setting) => setting.now !== null || !setting.trusted);
}

export const questionAbout = (state: TrustState): TrustQuestion => ({
  file: state.file,
  settings: listSettings(state).filter(({ trusted }) => !trusted),
});
