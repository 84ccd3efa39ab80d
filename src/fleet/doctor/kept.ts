import path from 'node:path';
import { groupBy } from '../../base/group.ts';
import { count, formatBytes } from '../../base/text/words.ts';
import type { Context } from '../context.ts';
import { expireKept, listKept } from '../removal/kept-expiry.ts';
import type { Finding } from './finding.ts';

/** Expires old kept folders, then reports how much is still kept of each repository's removed agents. */
export async function checkKept(ctx: Context): Promise<Finding[]> {
  await expireKept(ctx);
  const finished = listKept(ctx).flatMap(({ folder, manifest }) =>
    manifest ? [{ ...manifest, parent: path.dirname(folder) }] : [],
  );
  return groupBy(finished, ({ parent }) => parent).map((group) => {
    const [{ checkout, parent }] = group;
    const size = formatBytes(group.reduce((sum, { bytes }) => sum + bytes, 0));
    const message = `${size} of ${count(group.length, 'removed agent')} of ${checkout}, for keepDays, in ${parent}`;
    return { level: 'ok', subject: 'kept', message };
  });
}
