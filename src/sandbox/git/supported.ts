import fs from 'node:fs';
import path from 'node:path';
import { MusterError } from '../../base/error.ts';

/** The tools whose filters need what they keep in a folder of the git folder, which no sandbox is shown. */
const NEEDS_GIT_FOLDER = {
  'git-crypt': 'git-crypt, whose key',
  crypt: 'transcrypt, whose password',
  annex: 'git-annex, whose store',
};

/** Throws if git couldn't work in a sandbox of this repository. */
export function refuseUnsupported(gitDir: string): void {
  const [, tool] =
    Object.entries(NEEDS_GIT_FOLDER).find(([folder]) => fs.existsSync(path.join(gitDir, folder))) ?? [];
  if (!tool) return;
  throw new MusterError('usage', `This repository uses ${tool} a sandbox must not have.`, {
    outcome: 'nothing-changed',
    hint: 'start the agent with --no-sandbox',
  });
}
