import { uniqueId } from '../../base/files.ts';
import { timestamp } from '../../state/record.ts';

export const SAVED_REFS = 'refs/muster';

/**
 * Returns a new ref name for a snapshot. The name includes the time, because the commit may be an old one of the
 * agent's, whose date doesn't say when it was saved.
 */
export function savedRef(name: string): string {
  return `${SAVED_REFS}/${name}/${timestamp().replace(/[-:]/g, '')}-${uniqueId().slice(0, 4)}`;
}

/** Returns the time in a ref's name, or undefined for a ref that `savedRef` did not name. */
export function savedAt(ref: string): number | undefined {
  const iso = ref.replace(
    /^refs\/muster\/[^/]+\/(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)-\w{4}$/,
    '$1-$2-$3:$4:$5',
  );
  return iso === ref ? undefined : Date.parse(iso);
}
