/** What is going wrong in the service now. Each problem is logged when it begins, and `ls` shows it while it lasts. */
import { toProblem } from '../base/error.ts';
import { lastLines } from '../base/text/words.ts';
import type { ServiceProblem } from '../fleet/service/status.ts';

export type Problems = {
  /** `what` says what failed, as in "The queue can't move". A later report of the same replaces this one. */
  report(what: string, error: unknown, gitDir?: string): void;
  /** Withdraws the report of `what`, if there is one. */
  resolve(what: string, gitDir?: string): void;
  problems(): ServiceProblem[];
};

const OUTPUT_LINES = 5;

export function createProblems(log: (message: string) => void): Problems {
  const current = new Map<string, ServiceProblem>();
  const keyOf = (what: string, gitDir = '') => `${what}\0${gitDir}`;
  return {
    report(what, error, gitDir) {
      const { message: cause, output = '', hint } = toProblem(error);
      const lines = [`${what}: ${cause}`, lastLines(output, OUTPUT_LINES), hint && `hint: ${hint}`];
      const message = lines.filter(Boolean).join('\n');
      if (current.get(keyOf(what, gitDir))?.message !== message) log(message);
      current.set(keyOf(what, gitDir), { message, gitDir });
    },
    resolve: (what, gitDir) => void current.delete(keyOf(what, gitDir)),
    problems: () => [...current.values()],
  };
}
