import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import which from 'which';

/** Skips a test that this machine can't run, and gives `reason`. In CI it fails, so that no gap goes unseen. */
export function skipUnless(context, canRun, reason) {
  if (!canRun && process.env.CI === 'true') throw new Error(`This test must run in CI, but ${reason}.`);
  context.skip(!canRun, reason);
}

/** macOS's file system refuses a name that isn't UTF-8. */
export const ALLOWS_ANY_NAME = process.platform !== 'darwin';

/** Gives the path of a program that the test can't do without. */
export function needs(context, program) {
  const found = which.sync(program, { nothrow: true });
  skipUnless(context, found, `${program} is not installed`);
  return found;
}

/** Waits until a stub has written the file, and gives its text. */
export async function written(file) {
  await expect.poll(() => fs.existsSync(file), { interval: 20, message: file }).toBe(true);
  return fs.readFileSync(file, 'utf8');
}

/** Installs `recorder`, and returns a function that gives what it was started with for an agent. */
export function installRecorder(box) {
  box.program(
    'recorder',
    `out="$SANDBOX/$MUSTER_AGENT"
echo started >> "$out.starts"
for word; do printf '%s\\0' "$word"; done > "$out.args"
env -0 > "$out.env"
pwd -P > "$out.tmp" && mv "$out.tmp" "$out.cwd"
exec sleep 600`,
  );
  return async (name) => {
    const file = (kind) => path.join(box.root, `${name}.${kind}`);
    const cwd = (await written(file('cwd'))).slice(0, -1);
    const list = (kind, end = '\0') => fs.readFileSync(file(kind), 'utf8').split(end).slice(0, -1);
    const env = Object.fromEntries(list('env').map((entry) => entry.split(/=(.*)/s, 2)));
    return { cwd, args: list('args'), env, starts: list('starts', '\n').length };
  };
}

/**
 * Installs `chat`, which reads as coding agents do: raw, with bracketed paste, and taking an Enter that
 * comes in the same read as a paste for part of it. Its functions wait for it and give its submissions.
 */
export function installChat(box) {
  box.program(
    'chat',
    `#!/usr/bin/env node
const fs = require('node:fs');
const file = process.env.SANDBOX + '/' + process.env.MUSTER_AGENT + '.chat';
let draft = '';
fs.writeFileSync(file, '');
process.stdin.setRawMode(true).setEncoding('utf8').on('data', (read) => {
  if (read !== '\\r') return void (draft += read);
  const pasted = /^\\x1b\\[200~([^\\x1b]*)\\x1b\\[201~$/.exec(draft);
  fs.appendFileSync(file, JSON.stringify(pasted ? pasted[1] : { broken: draft }) + '\\n');
  draft = '';
});
process.stdout.write('\\x1b[?2004hlistening\\n');`,
  );
  return {
    ready: (agent) => expect.poll(() => screenOf(box, agent), { interval: 30 }).toContain('listening'),
    heard: ({ name }) =>
      fs
        .readFileSync(path.join(box.root, `${name}.chat`), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
}

export const screenOf = (box, agent, window = 'agent') =>
  box.tmux('capture-pane', '-p', '-J', '-t', `=${agent.session}:${window}`);

/** Shell text that runs the command after it in a new session. macOS has no `setsid`. */
export const SETSID = 'perl -MPOSIX -e "setsid; exec @ARGV"';

/** Shell text that waits until the test calls `open` with the same name. */
export const gate = (name) => `until [ -e "$SANDBOX/${name}.open" ]; do sleep 0.05; done`;

export const open = (box, name) => fs.writeFileSync(path.join(box.root, `${name}.open`), '');

/** Listens until the test ends. Undefined if this machine has no such address. */
export function holdPort(port, host) {
  const server = net.createServer((socket) => socket.destroy());
  onTestFinished(() => void server.close());
  return new Promise((resolve, reject) => {
    server.once('error', (error) =>
      ['EADDRNOTAVAIL', 'EAFNOSUPPORT'].includes(error.code) ? resolve(undefined) : reject(error),
    );
    server.listen({ port, host }, () => resolve(server));
  });
}

/** All that agents leave in a sandbox, to compare with NO_TRACES. */
export function traces(box) {
  const list = (dir) => (fs.existsSync(dir) ? fs.readdirSync(dir) : []);
  return {
    records: fs.existsSync(box.paths.state) ? Object.keys(box.state().agents) : [],
    sessions: box.sessions(),
    branches: box.repo
      .git('for-each-ref', '--format=%(refname:short)', 'refs/heads/*-*')
      .split('\n')
      .filter(Boolean),
    registered: list(path.join(box.repo.dir, '.git/worktrees')),
    folders: list(box.paths.worktrees),
    metadata: list(box.paths.agents),
  };
}

export const NO_TRACES = {
  records: [],
  sessions: [],
  branches: [],
  registered: [],
  folders: [],
  metadata: [],
};

/**
 * Makes the sandbox use the git in the folder that MUSTER_TEST_NEWEST names, which is new enough for reftable.
 * Skips the test where there is none, except in CI.
 */
export function useNewestGit(context, box) {
  const folder = process.env.MUSTER_TEST_NEWEST;
  skipUnless(context, folder, 'MUSTER_TEST_NEWEST names no folder with a newer git');
  fs.symlinkSync(path.join(folder, 'git'), path.join(box.root, 'bin', 'git'));
}
