import { uniqueId } from '../../base/files.ts';
import { timestamp } from '../../state/record.ts';

export const SAVED_REFS = 'refs/muster';

/** The name holds the time of saving, which a commit that is saved as it stands does not. */
export function savedRef(name: string): string {
  return `${SAVED_REFS}/${name}/${timestamp().replace(/[-:]/g, '')}-${uniqueId().slice(0, 4)}`;
}

/** Undefined for a ref that `savedRef` did not name. */
export function savedAt(ref: string): number | undefined {
  const iso = ref.replace(
    /^refs\/muster\/[^/]+\/(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)-\w{4}$/,
    '$1-$2-$3:$4:$5',
  );
  return iso === ref ? undefined : Date.parse(iso);
}
