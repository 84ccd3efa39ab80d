import { MusterError } from '../base/error.ts';
import type { Usage } from '../base/usage.ts';
import type { Profile } from '../config/coder.ts';
import { addUsage, NO_USAGE } from './conversations/log.ts';

/** Applies when no budget is set, so that a model caught in a loop still stops. */
const DEFAULT_STEPS = 200;

export class BudgetError extends MusterError {
  constructor(spent: string) {
    super('failed', `The turn stopped at its budget of ${spent}.`, {
      hint: 'send another message to go on, or raise budget: in config',
    });
  }
}

export type Budget = ReturnType<typeof openBudget>;

/** Tracks the steps, tokens and cost that one turn may use. Child conversations draw on their parent's budget. */
export function openBudget(
  { steps = DEFAULT_STEPS, tokens, cost }: NonNullable<Profile['budget']>,
  warn: (text: string) => void,
) {
  let taken = 0;
  let usage = NO_USAGE;
  // A total in `usage` becomes unknown as soon as one part is. The limits are checked against the known parts.
  const known = { tokens: 0, cost: 0 };
  return {
    usage: () => usage,
    /** Counts one request to a model, or throws if a limit has been reached. Call it before each request. */
    step(): void {
      if (taken >= steps) throw new BudgetError(`${steps} steps`);
      if (tokens !== undefined && known.tokens >= tokens) throw new BudgetError(`${tokens} tokens`);
      if (cost !== undefined && known.cost >= cost) throw new BudgetError(`$${cost}`);
      taken++;
    },
    spend(spent: Usage): void {
      if (cost !== undefined && spent.costUsd === null && usage.costUsd !== null)
        warn("This model's price is unknown, so the cost budget can't hold.");
      if (tokens !== undefined && spent.inputTokens === null && usage.inputTokens !== null)
        warn("This server reports no usage, so the token budget can't hold.");
      usage = addUsage(usage, spent);
      known.tokens += (spent.inputTokens ?? 0) + (spent.outputTokens ?? 0);
      known.cost += spent.costUsd ?? 0;
    },
  };
}
