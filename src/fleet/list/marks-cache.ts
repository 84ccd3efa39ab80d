/** Keeps the conflict marks of `ls`, which are predicted again only when some work or some ref has changed. */
import { conflictMarks } from '../conflicts/ls-marks.ts';
import type { Context } from '../context.ts';
import type { Measured } from '../work/read-work.ts';

type Marks = Map<string, string[]>;

/** One repository's marks, against the branch of `checkout`. */
export type Outlook = { gitDir: string; checkout: string | undefined };

type Forecast = {
  inputs: string;
  marks: Marks;
  /** Whether the same inputs would give the same marks. Not so if merges were put off, or refs aren't watched. */
  isFinal: boolean;
  madeAt: number;
};

const REST_MS = 500;
const RETRY_MS = 15_000;
/** An outlook that nobody has asked about for this long is forgotten. */
const KEPT_MS = 3_600_000;

export const keyOf = ({ gitDir, checkout }: Outlook) => `${gitDir}\0${checkout}`;

export function createMarksCache(ctx: Context, refsVersion: (gitDir: string) => number | undefined) {
  const forecasts = new Map<string, Forecast>();
  const underWay = new Set<string>();

  const inputsOf = ({ gitDir }: Outlook, works: readonly Measured[]) =>
    JSON.stringify([refsVersion(gitDir), works.map(({ agent, version }) => [agent.id, agent.name, version])]);

  /** Returns the marks for exactly these works. */
  async function current(outlook: Outlook, works: readonly Measured[]): Promise<Marks> {
    const inputs = inputsOf(outlook, works);
    const known = forecasts.get(keyOf(outlook));
    if (known?.isFinal && known.inputs === inputs) return known.marks;
    const areRefsWatched = refsVersion(outlook.gitDir) !== undefined;
    const { marks, isWhole } = await conflictMarks(ctx, works, outlook.checkout);
    for (const [key, { madeAt }] of forecasts) if (Date.now() - madeAt > KEPT_MS) forecasts.delete(key);
    forecasts.set(keyOf(outlook), { inputs, marks, isFinal: isWhole && areRefsWatched, madeAt: Date.now() });
    return marks;
  }

  /** Predicts again if that is due, and says whether it did. */
  async function refresh(outlook: Outlook, works: readonly Measured[]): Promise<boolean> {
    const key = keyOf(outlook);
    const known = forecasts.get(key);
    const age = Date.now() - (known?.madeAt ?? 0);
    const isDue =
      known?.inputs !== inputsOf(outlook, works) ? age >= REST_MS : !known.isFinal && age >= RETRY_MS;
    if (!isDue || underWay.has(key)) return false;
    underWay.add(key);
    await current(outlook, works);
    underWay.delete(key);
    return true;
  }

  return { current, refresh, last: (outlook: Outlook) => forecasts.get(keyOf(outlook))?.marks };
}
