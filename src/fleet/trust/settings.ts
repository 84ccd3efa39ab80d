/**
 * Says which of a project's settings need trust, which of them differ from what was trusted, and what applies
 * meanwhile.
 */

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { findAdapter } from '../../agents/programs/index.ts';
import { DEFAULTS, type Layers } from '../../config/load.ts';
import type { PROJECT_KEYS, Settings } from '../../config/schema.ts';
import type { Guarded, TrustRecord } from '../../state/trust.ts';

export type GuardedKey = keyof Guarded;

/** Every project key is listed, so that a new key doesn't compile until someone decides whether it needs trust. */
const NEEDS_TRUST: Record<keyof typeof PROJECT_KEYS, boolean> = {
  setup: true,
  teardown: true,
  check: true,
  devCommand: true,
  notify: true,
  agents: true,
  defaultAgents: true,
  // These two run a command, or spend the user's key on a command that otherwise calls no model.
  reviewer: true,
  commitMessage: true,
  // `copy` hands the user's ignored files to an agent, and `worktreeRoot` writes outside the repository.
  copy: true,
  worktreeRoot: true,
  // `keepDays` can delete saved work sooner, and `budget` can spend more than the user allows.
  keepDays: true,
  budget: true,
  // `model` only chooses among the user's providers, whose addresses and keys are in the user's own file.
  model: false,
  autoCompact: false,
  branchName: false,
  checkTimeout: false,
  maxRunning: false,
  pool: false,
  portRange: false,
  ports: false,
  // A project's `sandbox` can only confine agents more.
  sandbox: false,
  setupInputs: false,
  squash: false,
  team: false,
};

export const GUARDED_KEYS = [
  ...Object.entries(NEEDS_TRUST).flatMap(([key, needsTrust]) => (needsTrust ? [key as GuardedKey] : [])),
  'worktreeinclude' as const,
];

const digest = (value: string) => createHash('sha256').update(value).digest('hex');

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

const unlessEmpty = <T extends object>(value: T) => (Object.keys(value).length > 0 ? value : undefined);

/**
 * Returns the default programs that are neither adapters nor in the project's `agents`. Each could be any executable.
 */
function foreignPrograms({ defaultAgents = [], agents = {} }: Settings): string[] {
  const names = new Set(defaultAgents.map(({ program }) => program));
  return [...names].filter((name) => name !== 'random' && !findAdapter(name) && !Object.hasOwn(agents, name));
}

/** A project's budget replaces the user's whole, so leaving a limit out lifts it. */
function liftsBudget({ project, user }: Layers): boolean {
  const limits = ['steps', 'tokens', 'cost'] as const;
  return limits.some((limit) => (project.budget?.[limit] ?? Infinity) > (user.budget?.[limit] ?? Infinity));
}

/** The part of a project's settings that needs trust, in the form in which it is stored and compared. */
export function guardedPart(layers: Layers, worktreeinclude: string[]): Guarded {
  const { project, user } = layers;
  const { setup, teardown, check, devCommand, notify, copy, worktreeRoot, keepDays, budget } = project;
  const agents = mapValues(project.agents ?? {}, (program) => ({
    ...program,
    env: program.env && mapValues(program.env, digest),
  }));
  const guarded: Record<GuardedKey, unknown> = {
    setup,
    teardown,
    check,
    devCommand,
    notify,
    reviewer: project.reviewer,
    commitMessage: project.commitMessage,
    copy,
    worktreeRoot,
    agents: unlessEmpty(agents),
    defaultAgents: unlessEmpty(foreignPrograms(project)),
    worktreeinclude: unlessEmpty(worktreeinclude),
    keepDays: (keepDays ?? Infinity) < (user.keepDays ?? DEFAULTS.keepDays) ? keepDays : undefined,
    budget: liftsBudget(layers) ? budget : undefined,
  };
  // A trip through JSON drops what is undefined, as storing it does.
  return JSON.parse(JSON.stringify(guarded));
}

/**
 * Says whether removing a key needs trust. Most removals only make muster run less, but these could turn a check off,
 * or take a program out of its wrapper.
 */
function removalNeedsTrust(key: GuardedKey, trusted: Guarded): boolean {
  if (key === 'check' || key === 'agents') return true;
  return trusted.check !== undefined && ['setup', 'copy', 'worktreeinclude'].includes(key);
}

/** The keys whose present value, or whose absence, the user has not trusted. */
export function untrustedKeys(now: Guarded, record: TrustRecord | undefined): GuardedKey[] {
  const before = record?.settings ?? {};
  return GUARDED_KEYS.filter((key) =>
    now[key] === undefined
      ? before[key] !== undefined && removalNeedsTrust(key, before)
      : record?.revoked || !isDeepStrictEqual(now[key], before[key]),
  );
}

/** The project's settings with each untrusted one as it was last trusted, or else left out. */
export function trustedPart(
  project: Settings,
  untrusted: readonly GuardedKey[],
  record: TrustRecord | undefined,
): Settings {
  // Programs are not stored whole, so they can only be left out.
  const { agents, defaultAgents, worktreeinclude, ...restorable } = record?.revoked
    ? {}
    : (record?.settings ?? {});
  const withheld = new Set<string>(untrusted);
  // Without its entry in `agents`, a default would name an executable.
  if (withheld.has('agents')) withheld.add('defaultAgents');
  return Object.fromEntries([
    ...Object.entries(project).filter(([key]) => !withheld.has(key)),
    ...Object.entries(restorable).filter(([key]) => withheld.has(key)),
  ]);
}
