/**
 * Holds the latest run of the checks for each batch or agent, for as long as the server lives. Every tab therefore sees
 * the same run, during it and afterwards.
 */
import { EventEmitter } from 'node:events';
import { type Problem, toProblem } from '../../base/error.ts';
import { type Judgement, type JudgementTerms, judgeWithBasis } from '../../fleet/basis/judgement.ts';
import type { Batch } from '../../fleet/compare/choose-batch.ts';
import type { Context } from '../../fleet/context.ts';

/** `progress` is set while a run is under way. A run that fails has a `problem`, and leaves the judgement before it. */
export type Run = { progress?: string; problem?: Problem; judgement?: Judgement | undefined };

export type Judgements = ReturnType<typeof holdJudgements>;

const MOST_KEPT = 200;

export function holdJudgements() {
  const runs = new Map<string, Run>();
  const changes = new EventEmitter().setMaxListeners(0);

  function set(subject: string, run: Run): void {
    runs.delete(subject);
    runs.set(subject, run);
    for (const oldest of [...runs.keys()].slice(0, -MOST_KEPT)) runs.delete(oldest);
    changes.emit(subject);
  }

  return {
    get: (subject: string): Run => runs.get(subject) ?? {},

    /** Judges the agents, unless a run for this subject is already under way. */
    async run(ctx: Context, subject: string, agents: Batch, terms: JudgementTerms): Promise<void> {
      const { progress: underWay, judgement } = runs.get(subject) ?? {};
      if (underWay !== undefined) return;
      const progress = (message: string) => set(subject, { judgement, progress: message });
      progress('Starting');
      try {
        set(subject, { judgement: await judgeWithBasis({ ...ctx, progress }, agents, terms) });
      } catch (error) {
        set(subject, { judgement, problem: toProblem(error) });
      }
    },

    listener: (subject: string) => (onChange: () => void, signal: AbortSignal) => {
      changes.on(subject, onChange);
      signal.addEventListener('abort', () => changes.off(subject, onChange));
    },
  };
}
