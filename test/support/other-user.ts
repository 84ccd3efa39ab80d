import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { CLI } from './sandbox.ts';

const NOBODY = 65_534;

/** The users that these tests can be. `uid` is undefined for the one that runs them. */
export const USERS =
  process.getuid() === 0
    ? [
        { who: 'root', uid: undefined },
        { who: 'an ordinary user', uid: NOBODY },
      ]
    : [{ who: 'an ordinary user', uid: undefined }];

/** Gives the scene's files to `uid`, and returns functions that run a program, or muster, as that user. */
export function handTo(box, uid, env = box.env) {
  let command = [process.execPath, CLI];
  if (uid !== undefined) {
    // That user may be unable to read this checkout, or the Node that runs the tests.
    command = [path.join(box.root, 'bin/node'), path.join(box.root, 'dist/cli.js')];
    fs.cpSync(path.dirname(CLI), path.join(box.root, 'dist'), { recursive: true });
    if (fs.realpathSync(process.execPath).startsWith('/usr/')) fs.symlinkSync(process.execPath, command[0]);
    else fs.copyFileSync(process.execPath, command[0]);
    execFileSync('chown', ['-hR', `${uid}:${uid}`, box.root]);
  }
  const options = { cwd: box.repo.dir, env, extendEnv: false, stdin: 'ignore', uid, gid: uid };
  const run = async (file, ...args) => (await execa(file, args, options)).stdout;
  return { run, muster: (...args) => run(...command, ...args) };
}
