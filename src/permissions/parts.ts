/**
 * Splits a request into its parts, such as each command run and each file written, so that rules can judge each one.
 */
import path from 'node:path';
import type { Action } from '../base/action.ts';
import { type Match, matchesWildcard, mayMatch, spellsOut, surelyMatches, type Words } from './match.ts';
import { expandHome, follow, isInWorktree, mayMatchPath, type Scope, surelyMatchesPath } from './paths.ts';
import { type Reach, reachOfRun, reachOfSetting, resolve, type Target } from './reach.ts';
import { type ShellPart, splitShell } from './shell.ts';
import { SOME_FILE } from './shell-state.ts';

/** One way in which a part reaches outside the worktree. The user is asked unless an `allow` rule lifts the caution. */
type Caution = { why: string; isLiftedBy(rule: string): boolean };

/** One thing that a request does. */
export type Part = {
  label: string;
  matches(rule: string): Match;
  isAllowedBy(rule: string): boolean;
  cautions: Caution[];
  /** This part accompanies another, such as a redirection of input, and a rule that allows the other part is enough. */
  needsNoRule?: boolean;
  /** Why this part can't be analysed. Such a part is never approved automatically. */
  unreadable?: string;
};

/** The kinds of action that the caller keeps within bounds itself. Rules apply to them, but they raise no caution. */
export type Confined = readonly ('read' | 'tool')[];

/**
 * The tools of agent programs that reach no file outside the worktree. opencode asks separately before `glob`, `grep` or
 * `list` leaves it. Claude Code's `Glob` and `Grep` aren't here, because it asks about those only when they do.
 */
const HARMLESS_TOOL = /^(WebSearch|websearch|codesearch|todoread|todowrite|task|skill|lsp|glob|grep|list)$/;

function kindOf(rule: string) {
  const [, kind, pattern = ''] = /^(write|read|fetch|tool):\s*(.*)$/is.exec(rule) ?? [];
  return { kind: kind?.toLowerCase(), pattern };
}

function namedPart(kind: string, label: string, test: (pattern: string) => boolean): Part {
  const isAllowedBy = (rule: string) => kindOf(rule).kind === kind && test(kindOf(rule).pattern);
  return {
    label: `${kind} ${label}`,
    isAllowedBy,
    matches: (rule) => (isAllowedBy(rule) ? 'yes' : 'no'),
    cautions: [],
  };
}

const unreadablePart = (why: string): Part => ({
  label: '',
  unreadable: why,
  matches: () => 'no',
  isAllowedBy: () => false,
  cautions: [],
});

/** Matches a file against an `ask` or `deny` rule. A path that a program may either read or write counts as read. */
function matchTarget(scope: Scope, rule: string, { file, use }: Target): Match {
  const { kind, pattern } = kindOf(rule);
  if (file === undefined || kind !== (use === 'write' ? 'write' : 'read')) return 'no';
  if (mayMatchPath(scope, pattern, file)) return 'yes';
  // A file that a search of the worktree finds could be any file in it, so a relative pattern may match.
  return file.includes(SOME_FILE) && !/^[~/]/.test(pattern) ? 'maybe' : 'no';
}

/** Matches a file against an `allow` rule. Permission to write a file includes permission to read it. */
function allowsTarget(scope: Scope, rule: string, { file, use }: Target): boolean {
  const { kind, pattern } = kindOf(rule);
  const isEnough = kind === 'write' || (kind === 'read' && use === 'read');
  return isEnough && file !== undefined && surelyMatchesPath(scope, pattern, file);
}

function cautionsOf(scope: Scope, { targets, effects }: Reach, words: Words = []): Caution[] {
  const isSpelledOut = (rule: string, index: number) => !kindOf(rule).kind && spellsOut(rule, words, index);
  const subject = words[0] ? path.basename(words[0]) : 'it';
  const outside = targets.filter(({ file }) => !isInWorktree(scope, file));
  return [
    ...effects.map(({ why, index }) => ({ why, isLiftedBy: (rule: string) => isSpelledOut(rule, index) })),
    ...outside.map((target) => ({
      why:
        target.file === undefined
          ? `${subject} may be given a path that is only known when it runs`
          : `${subject} ${{ read: 'reads', write: 'writes', any: 'names' }[target.use]} ${target.file}, outside the worktree`,
      isLiftedBy: (rule: string) => allowsTarget(scope, rule, target) || isSpelledOut(rule, target.index),
    })),
  ];
}

function matchTargets(scope: Scope, rule: string, targets: Target[]): Match {
  const matches = targets.map((target) => matchTarget(scope, rule, target));
  return (['yes', 'maybe'] as const).find((match) => matches.includes(match)) ?? 'no';
}

function filePart(scope: Scope, use: 'read' | 'write', file: string | undefined): Part {
  if (file === undefined) return unreadablePart(`which file it would ${use} can't be told`);
  const targets = [{ file, use, index: Number.POSITIVE_INFINITY }];
  return {
    ...namedPart(use, file, (pattern) => surelyMatchesPath(scope, pattern, file)),
    matches: (rule) => matchTargets(scope, rule, targets),
    cautions: cautionsOf(scope, { targets, effects: [] }),
  };
}

function partsOfShell(scope: Scope, part: ShellPart): Part[] {
  if (part.type === 'unreadable') return [unreadablePart(part.why)];
  if (part.type === 'run') {
    const { words, altered } = part;
    const reach = reachOfRun(scope, part);
    return [
      {
        label:
          words.length > 0 ? words.map((word) => word ?? '...').join(' ') : 'setting a variable or function',
        matches: (rule) =>
          kindOf(rule).kind ? matchTargets(scope, rule, reach.targets) : mayMatch(rule, words),
        isAllowedBy: (rule) => rule === '*' || (!altered && !kindOf(rule).kind && surelyMatches(rule, words)),
        cautions: cautionsOf(scope, reach, words),
        needsNoRule: part.isImplied,
      },
    ];
  }
  if (part.type === 'set') {
    const reach = reachOfSetting(scope, part);
    return [
      {
        label: `setting ${part.name}`,
        matches: (rule) => matchTargets(scope, rule, reach.targets),
        isAllowedBy: () => false,
        cautions: cautionsOf(scope, reach),
        needsNoRule: true,
      },
    ];
  }
  const files = part.file.values?.flatMap((value) => resolve({ scope, folders: part.folders }, value)) ?? [
    undefined,
  ];
  return files.map((file) => ({ ...filePart(scope, part.type, file), needsNoRule: part.type === 'read' }));
}

function toolPart(name: string): Part {
  const part = namedPart('tool', name, (pattern) => matchesWildcard(pattern, name));
  const why = `what the tool ${name} would reach can't be told`;
  return HARMLESS_TOOL.test(name) ? part : { ...part, cautions: [{ why, isLiftedBy: part.isAllowedBy }] };
}

function fetchPart(url: string): Part {
  const hostName = URL.canParse(url) ? new URL(url).hostname : '';
  if (!hostName) return unreadablePart('its address has no host');
  return namedPart('fetch', hostName, (pattern) => matchesWildcard(pattern.toLowerCase(), hostName));
}

function partsOfAction(scope: Scope, action: Exclude<Action, { type: 'trust' }>): Part[] {
  switch (action.type) {
    case 'shell': {
      const cwd = path.resolve(scope.worktree, action.cwd ?? '.');
      return splitShell(action.command, { scope, cwd }).flatMap((part) => partsOfShell(scope, part));
    }
    case 'tool':
      return [toolPart(action.name)];
    case 'fetch':
      return [fetchPart(action.url)];
    default:
      return action.paths.map((file) =>
        filePart(scope, action.type, follow(scope.worktree, expandHome(scope, file), scope.aliases)),
      );
  }
}

export function partsOf(
  scope: Scope,
  action: Exclude<Action, { type: 'trust' }>,
  confined: Confined = [],
): Part[] {
  const parts = partsOfAction({ ...scope, aliases: new Map() }, action);
  return confined.some((type) => type === action.type)
    ? parts.map((part) => ({ ...part, cautions: [] }))
    : parts;
}
