/**
 * This folder says what each program needs in a sandbox. There it gets a folder of its own in place of its usual one in
 * the user's home, so that no hook or setting which it writes can run outside. This file has what those plans share.
 */
import fs from 'node:fs';
import type { Env } from '../../base/env.ts';
import { ignoring } from '../../base/error.ts';
import { agentFile } from '../../state/agent-files.ts';

/** The folder among an agent's metadata that its sandboxed program has for its own. muster trusts nothing in it. */
export const programFolder = (agentDir: string) => agentFile(agentDir, 'program');

export type SandboxRequest = {
  /** The program's folder, which has the same path inside and outside. */
  folder: string;
  checkout: string;
  /** The environment that the program would have had outside. */
  env: Env;
  /** The user's own arguments for the program. */
  own: readonly string[];
};

/** Each key of `copies` and `readable`, and the login's `name`, is a name in the program's folder. */
export type SandboxPlan = {
  /** The user's variables that the program needs. A * stands for any text. */
  variables: string[];
  env?: Env;
  /** Arguments that go after the user's own. */
  args?: string[];
  /** Files that are written afresh at each launch. One with no content is skipped. */
  copies?: Record<string, string | undefined>;
  /** The user's files to link to, read-only. */
  readable?: Record<string, string>;
  /**
   * A login must not simply be copied, because renewing the copy would revoke the user's. So either the program shares
   * the user's `file`, or it gets `content` that it can't renew.
   */
  login?: { name: string } & ({ file: string } | { content: string | undefined });
  /** A file that the program gets in /etc, unless its folder exists there and so is an administrator's. */
  systemSettings?: { file: string; content: string } | undefined;
  /** Links to make in the home folder, where the program or the user's scripts expect its files. */
  inHome?: Record<string, string>;
  /** The files in the metadata folder, besides the event log, that the program writes. */
  reports?: string[];
  /** A folder in the metadata folder from which the program takes muster's orders. */
  inbox?: string;
};

export const readUsersFile = (file: string) =>
  ignoring(['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES'], () => fs.readFileSync(file, 'utf8'));
