/** Finds out which version of a program is installed, and what that means for its adapter. */
import { spawnSync } from 'node:child_process';
import type { Place } from '../base/env.ts';
import { run } from '../base/run.ts';
import type { StoredProgram } from '../state/record.ts';

/** The versions that `npm run test:agents` runs, by adapter. A program's screens and flags change between versions. */
export const TESTED_VERSIONS = new Map([
  ['claude', '2.1.358'],
  ['codex', '0.177.3'],
  ['gemini', '0.72.0'],
  ['opencode', '1.19.5'],
]);

const VERSION_TIMEOUT_MS = 20_000;
const HELP_TIMEOUT_MS = 5000;
/** A batch's agents ask once between them, and the service still notices an upgrade. */
const HELP_KEPT_MS = 30_000;

/** Returns undefined if the program doesn't tell. */
export async function readVersion(place: Place, { command }: StoredProgram): Promise<string | undefined> {
  const [file, ...args] = command;
  const ran = await run(place, file, [...args, '--version'], { timeoutMs: VERSION_TIMEOUT_MS });
  return ran.code === 0 ? /\d+\.\d+\.\d+(-[\w.]+)?/.exec(ran.stdout)?.[0] : undefined;
}

/** What to say of a program whose screen its adapter can't read. */
export function describeUnreadable(adapter: string | undefined): string | undefined {
  const tested = TESTED_VERSIONS.get(adapter ?? '');
  return tested && `can't read its screen; its version may be the cause (${adapter} ${tested} was tested)`;
}

const helpTexts = new Map<string, { text: string; readAt: number }>();

function readHelp({ cwd, env }: Place, [file, ...args]: StoredProgram['command']): string {
  const key = JSON.stringify([file, args, env.PATH]);
  const known = helpTexts.get(key);
  if (known && Date.now() - known.readAt < HELP_KEPT_MS) return known.text;
  const ran = spawnSync(file, [...args, '--help'], { cwd, env, encoding: 'utf8', timeout: HELP_TIMEOUT_MS });
  const text = ran.status === 0 ? ran.stdout : '';
  helpTexts.set(key, { text, readAt: Date.now() });
  return text;
}

/** Whether the program's help lists its flags, and this one is not among them. */
export function lacksFlag(place: Place, { command }: StoredProgram, flag: string): boolean {
  const listed: string[] = readHelp(place, command).match(/--[\w-]+/g) ?? [];
  return listed.includes('--help') && !listed.includes(flag);
}
