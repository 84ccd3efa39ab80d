/** Decides whether a tool call may run, by the user's rules, the autonomy and earlier answers, or else by asking. */

import type { Action } from '../base/action.ts';
import { MusterError } from '../base/error.ts';
import type { Autonomy } from '../config/coder.ts';
import { categoriesOf } from '../permissions/categories.ts';
import { type Decision, decide, type Policy } from '../permissions/decide.ts';
import { untilAborted } from './base/abort.ts';
import { policyFor } from './base/policy.ts';
import type { CallView } from './events.ts';
import type { PreparedCall } from './tools/tool.ts';
import type { Turn } from './turn.ts';

const CUT_WARNING = '; the change is too large to show whole, and a yes also allows the part that is cut';

/** A call that was not allowed. The message and the hint are for the model, and `forUser` is shown in their place. */
export class Denial extends MusterError {
  constructor(
    readonly forUser: string,
    message: string,
    hint: string,
  ) {
    super('failed', message, { hint });
  }
}

type GatePolicy = Policy & { autonomy: Autonomy; grants: ReadonlySet<string> };

/** `categories` lists what the user would grant by saying yes for the whole conversation. */
type GateDecision = Decision & { categories: string[] };

/** The user's rules come first, as in `muster auto`. Autonomy and grants decide only what no rule covers. */
export function gate(action: Action, { autonomy, grants, ...given }: GatePolicy): GateDecision {
  // The read tools keep themselves to the work folder and to skills, and the autonomy decides which other tools may be
  // used. So neither kind of action needs the check for reaching outside the worktree.
  const policy = { ...given, confined: ['read', 'tool'] as const };
  const ruled = decide(action, { ...policy, strict: false });
  if (ruled.verdict !== 'allow') return { ...ruled, categories: [] };
  const isGranted = (category: string) =>
    autonomy === 'full' || grants.has(category) || (autonomy === 'edits' && category === 'edits');
  const categories = categoriesOf(action).filter((category) => !isGranted(category));
  if (categories.length === 0 || decide(action, { ...policy, strict: true }).verdict === 'allow')
    return { ...ruled, categories: [] };
  return { verdict: 'ask', reason: `it needs permission for ${categories.join(' and ')}`, categories };
}

/** Applies the gate with the conversation's current autonomy and grants. A call with `confirm` is always asked. */
function judge({ runtime, cwd, root }: Turn, action: Action, confirm: PreparedCall['confirm']): GateDecision {
  const { autonomy } = root.settings();
  const decision = gate(action, {
    ...policyFor(runtime, cwd),
    autonomy,
    grants: root.conversation.thread.grants,
  });
  return confirm && decision.verdict !== 'deny'
    ? { verdict: 'ask', reason: confirm.reason, categories: [] }
    : decision;
}

type Answered = Decision & { wasAsked?: boolean };

async function askUser(
  { root, signal }: Turn,
  call: CallView,
  action: Action,
  decision: GateDecision,
): Promise<Answered> {
  const { reason, categories } = decision;
  const request = { call, action, ...decision, reason: reason + (call.isPatchCut ? CUT_WARNING : '') };
  const answer = await untilAborted(root.ask(request, signal), signal);
  if (answer === 'deny') return { verdict: 'deny', reason, wasAsked: true };
  if (answer === 'conversation') root.conversation.append({ type: 'grant', categories });
  return { verdict: 'allow', reason };
}

/** Throws unless the call may go ahead. */
export async function permit(turn: Turn, call: CallView, { action, confirm }: PreparedCall): Promise<void> {
  if (!action) return;
  let decision: Answered = judge(turn, action, confirm);
  if (decision.verdict === 'ask') {
    decision = await turn.root.askInTurn(async () => {
      turn.signal.throwIfAborted();
      // The answer to an earlier question in the queue may have granted what this call needs.
      const current = judge(turn, action, confirm);
      return current.verdict === 'allow' ? current : askUser(turn, call, action, current);
    });
  }
  if (decision.verdict === 'allow') return;
  turn.root.denied.push(call.title);
  const { reason, wasAsked } = decision;
  throw new Denial(
    wasAsked ? 'The answer was no, so it was not run.' : `It was not run: ${reason}.`,
    `Denied: ${reason}${wasAsked ? ', and the user did not allow it' : ''}.`,
    "don't try to get round this; do without it, or tell the user what you need",
  );
}
