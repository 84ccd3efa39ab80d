/**
 * This folder applies the user's approval rules to a request, for `muster auto` and for the coder. parts.ts splits the
 * request into the things that it does, and this file gives the verdict.
 *
 * Deny beats ask, ask beats allow, and every part of a request must pass. The user is asked about what can't be parsed,
 * and about what reaches outside the worktree unless a rule allows that very thing.
 */
import type { Action } from '../base/action.ts';
import { isInside } from '../base/files.ts';
import { type Confined, type Part, partsOf } from './parts.ts';
import { follow, type Scope } from './paths.ts';

type Rules = {
  allow?: string[] | undefined;
  ask?: string[] | undefined;
  deny?: string[] | undefined;
  /** False turns off DEFAULT_ASK and the check for reaching outside the worktree. */
  defaults?: boolean | undefined;
};

export type Decision = { verdict: 'allow' | 'ask' | 'deny'; reason: string };

/** No sandbox can take these back, since they act over the network. */
const PUBLISHING = [
  'git push',
  'git send-pack',
  'gh pr merge',
  'gh release',
  'gh repo delete',
  'npm publish',
  'pnpm publish',
  'yarn publish',
  'cargo publish',
  'docker push',
];

/** These are left to the user even if a rule allows them. */
const DEFAULT_ASK = [
  ...PUBLISHING,
  // These reach the branches, stashes and settings that all worktrees share.
  'git update-ref',
  'git branch -D',
  'git stash clear',
  'git stash drop',
  'git worktree remove',
  'git config --global',
  'sudo',
  'doas',
  'su',
  // With these commands an agent could give itself permission.
  'muster trust',
  'muster approve',
  'muster answer',
  'muster auto',
  'muster a',
  'read:~/.ssh',
  'read:~/.aws',
  'read:~/.gnupg',
];

/** `isHeld` says that a sandbox keeps the part from reaching the user's files. */
function decidePart(part: Part, rules: Rules, strict: boolean, isHeld = false): Decision {
  const { allow = [], ask = [], deny = [], defaults = true } = rules;
  const denial = deny.find((rule) => part.matches(rule) === 'yes');
  if (denial) return { verdict: 'deny', reason: `the rule "${denial}" denies it` };
  // What can't be read can't be checked against the user's rules either.
  const mustBeRead = !isHeld || strict || ask.length + deny.length > 0;
  if (part.unreadable && mustBeRead)
    return { verdict: 'ask', reason: `it can't be read whole: ${part.unreadable}` };
  const keptByDefault = isHeld ? PUBLISHING : DEFAULT_ASK;
  const reserved = [...ask, ...deny, ...(defaults ? keptByDefault : [])].find(
    (rule) => part.matches(rule) !== 'no',
  );
  if (reserved)
    return {
      verdict: 'ask',
      reason: `the rule "${reserved}" ${deny.includes(reserved) ? 'may apply' : 'keeps it for you'}`,
    };
  const caution =
    defaults && !isHeld ? part.cautions.find(({ isLiftedBy }) => !allow.some(isLiftedBy)) : undefined;
  if (caution) return { verdict: 'ask', reason: caution.why };
  const allowance = allow.find(part.isAllowedBy);
  if (allowance) return { verdict: 'allow', reason: `the rule "${allowance}" allows it` };
  return strict && !part.needsNoRule
    ? { verdict: 'ask', reason: `no rule allows ${part.label.slice(0, 80)}` }
    : {
        verdict: 'allow',
        reason: isHeld ? 'the sandbox holds it, and no rule is against it' : 'no rule is against it',
      };
}

export type Policy = Scope & {
  rules: Rules;
  /** Allow only what a rule allows. */
  strict: boolean;
  /** The folders, besides the worktree, that a program may name when it asks to trust the worktree. */
  repository: string[];
  confined?: Confined;
  isSandboxed?: boolean;
};

function decideTrust({ rules, strict, worktree, repository }: Policy, folder: string): Decision {
  const real = follow(worktree, folder) ?? '';
  if (!isInside(worktree, real) && !repository.includes(real))
    return { verdict: 'ask', reason: `${folder} is not the agent's worktree` };
  const isTrust = (rule: string) => rule.toLowerCase() === 'trust';
  const part: Part = {
    label: 'trust',
    cautions: [],
    matches: (rule) => (isTrust(rule) ? 'yes' : 'no'),
    isAllowedBy: isTrust,
  };
  return decidePart(part, rules, strict);
}

export function decide(action: Action | undefined, policy: Policy): Decision {
  if (action?.type === 'trust') return decideTrust(policy, action.folder);
  const parts = action ? partsOf(policy, action, policy.confined) : [];
  // A command that is only a redirection has no part that a rule could allow.
  const isEmpty = policy.strict && parts.every(({ needsNoRule }) => needsNoRule);
  // A program's other tools, such as those of MCP servers, may act on other machines.
  const isHeld = policy.isSandboxed && action?.type !== 'tool';
  const decisions = parts
    .map((part) => decidePart(part, policy.rules, policy.strict, isHeld))
    .filter(({ verdict }) => !(isEmpty && verdict === 'allow'));
  const worst = ['deny', 'ask', 'allow'].flatMap(
    (verdict) => decisions.find((decision) => decision.verdict === verdict) ?? [],
  );
  return worst[0] ?? { verdict: 'ask', reason: "it can't be read whole" };
}
