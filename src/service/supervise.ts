/** Keeps each job running for as long as it is needed. */
import { backOffMs } from '../base/back-off.ts';
import type { Context } from '../fleet/context.ts';
import type { Agent } from '../state/record.ts';
import type { Job, Service } from './job.ts';

/** A job that has run for this long is taken to have got over its last failure. */
const RECOVERED_MS = 10_000;

export type Supervised = {
  /** Starts or ends the job, and says whether it is needed or still running. */
  tend(agents: readonly Agent[]): boolean;
  /** Ends the job, and resolves once it has. */
  end(): Promise<void>;
};

export function supervise(ctx: Context, service: Service, job: Job): Supervised {
  const what = `The service can't run ${job.name}`;
  let current: { ending: AbortController; done: Promise<void>; since: number } | undefined;
  let failures = 0;
  let retryAt = 0;

  function noteFailure(error: unknown): void {
    service.report(what, error);
    retryAt = Date.now() + backOffMs(++failures);
  }
  function noteRecovery(): void {
    service.resolve(what);
    failures = 0;
    retryAt = 0;
  }
  function start(): void {
    const ending = new AbortController();
    const run = async () => job.run({ ...ctx, signal: ending.signal }, service);
    const done = run()
      .then(noteRecovery, (error) => (ending.signal.aborted ? undefined : noteFailure(error)))
      .finally(() => {
        ending.abort();
        current = undefined;
      });
    current = { ending, done, since: Date.now() };
  }

  return {
    tend(agents) {
      let isNeeded: boolean;
      try {
        isNeeded = job.isNeeded(ctx, agents);
      } catch (error) {
        service.report(what, error);
        return current !== undefined;
      }
      if (!isNeeded) current?.ending.abort();
      if (!isNeeded || (current && Date.now() - current.since > RECOVERED_MS)) noteRecovery();
      if (isNeeded && !current && Date.now() >= retryAt) start();
      return isNeeded || current !== undefined;
    },
    async end() {
      current?.ending.abort();
      await current?.done;
    },
  };
}
