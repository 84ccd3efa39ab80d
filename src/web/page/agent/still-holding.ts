/** The parts of a judgement that are still true. */
import type { RunView } from '../../api/results.ts';

/** What was found of one agent's work by itself: its checks, conflicts and flags. */
export const findingsOf = (judgement: RunView['judgement'], id: string) =>
  judgement?.unaffected.includes(id) ? judgement.attempts.find((attempt) => attempt.id === id) : undefined;

/** The attempt that has the verdict, which any change to the batch makes void. */
export const leaderOf = (judgement: RunView['judgement']) =>
  judgement?.changes.length === 0 ? judgement.attempts[0] : undefined;
