import type { Context } from '../context.ts';
import { isAbandonedSpare, removeIdleSpares } from '../pool/fill.ts';
import { readAllSpares } from '../pool/spare-records.ts';
import { describePool } from '../pool/warm.ts';
import type { Project } from '../project.ts';
import type { Finding } from './finding.ts';

export async function checkPool(ctx: Context, here: Project | undefined): Promise<Finding[]> {
  const findings = readAllSpares(ctx)
    .filter((spare) => isAbandonedSpare(ctx, spare))
    .map((spare): Finding => {
      const fix = () => removeIdleSpares(ctx, [spare]).then(() => 'removed');
      return {
        level: 'problem',
        subject: 'pool',
        message: `the spare ${spare.folder} is unfinished or missing`,
        fix,
      };
    });
  // A config that can't be read has been reported already.
  const pool = here && (await describePool(ctx, here).catch(() => undefined));
  if (!pool || pool.size + pool.ready === 0) return findings;
  const message = `${pool.ready} of ${pool.size} spare worktrees ready${pool.error ? `; ${pool.error}` : ''}`;
  const isFull = pool.ready === pool.size;
  return [
    ...findings,
    {
      level: isFull ? 'ok' : 'note',
      subject: 'pool',
      message,
      hint: isFull ? undefined : `muster warm ${pool.size}`,
    },
  ];
}
