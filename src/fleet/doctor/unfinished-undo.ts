import fs from 'node:fs';
import path from 'node:path';
import { listIfExists } from '../../base/files.ts';
import { isLocked } from '../../base/lock.ts';
import { historyIn } from '../../state/history.ts';
import { landingLockByKey } from '../../state/locks.ts';
import type { Context } from '../context.ts';
import { readEntries } from '../journal/journal.ts';
import { finishUndo } from '../undo/undo.ts';
import type { Finding } from './finding.ts';

/** Finds the undos, in any repository, that began and did not end. */
export function checkUndos(ctx: Context): Finding[] {
  return listIfExists(ctx.paths.repositories)
    .filter((key) => !isLocked(landingLockByKey(ctx.paths, key)))
    .flatMap((key) => readEntries(ctx, historyIn(path.join(ctx.paths.repositories, key))))
    .flatMap(({ id, action, undoing, undone_by }): Finding[] => {
      if (!undoing || undone_by || !fs.existsSync(undoing.checkout)) return [];
      const fix = async () =>
        (await finishUndo({ ...ctx, cwd: undoing.checkout }, id))
          ? 'finished'
          : 'given up, since it had changed nothing';
      const message = `the undo of ${action} ${id} in ${undoing.checkout} was not finished`;
      return [{ level: 'problem', subject: 'history', message, fix }];
    });
}
