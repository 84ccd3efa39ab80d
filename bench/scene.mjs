import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const CLI = path.resolve(import.meta.dirname, '../dist/cli.js');

const FILES_PER_FOLDER = 20;
const LINES_PER_FILE = 40;

export const sourceFile = (n) =>
  `src/m${Math.floor(n / FILES_PER_FOLDER / 25)}/d${Math.floor(n / FILES_PER_FOLDER)}/f${n}.js`;

export const sourceText = (n) =>
  Array.from(
    { length: LINES_PER_FILE },
    (_, line) => `export const value${line} = ${n * 1000 + line};\n`,
  ).join('');

export async function until(isDone, what, everyMs = 20) {
  for (const deadline = Date.now() + 300_000; !isDone(); await sleep(everyMs)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
  }
}

/** Runs `measure` with a scratch HOME, a private tmux server and a generated repository of `files` files. */
export async function withScene(files, measure) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'muster-bench-')));
  const [home, bin, sockets, repo] = ['home', 'bin', 't', 'shop'].map((name) => path.join(root, name));
  for (const dir of [home, bin, sockets, repo]) fs.mkdirSync(dir);
  const env = {
    HOME: home,
    TMUX_TMPDIR: sockets,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    MUSTER_TRUST: '1',
    PATH: `${bin}:${process.env.PATH}`,
  };
  const run = (file, args, options) =>
    execFileSync(file, args, {
      cwd: repo,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 30,
      ...options,
    });
  const data = path.join(home, '.local/share/muster');
  const isIdle = (dir) => !fs.existsSync(dir) || fs.readdirSync(dir).every((name) => name === 'service.lock');

  const scene = {
    root,
    repo,
    data,
    env,
    run,
    /** Baselines run in bash, so that they don't pay for starting processes from Node. */
    shell: (script, ...args) => run('bash', ['-ec', script, 'bash', ...args]),
    muster: (...args) => run(process.execPath, [CLI, ...args]),
    json: (...args) => JSON.parse(scene.muster(...args, '--json')),
    program: (name, body) => fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 }),
    /** So that one run's background work and dirty pages are not charged to the next. */
    async quiet() {
      await until(
        () => ['trash', 'locks', 'refills'].every((name) => isIdle(path.join(data, name))),
        'background work',
      );
      run('sync', []);
    },
  };

  try {
    fs.writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
    scene.program('idle', 'exec sleep 3600');
    run('git', ['init', '--quiet', '--initial-branch=main']);
    const blobs = Array.from(
      { length: files },
      (_, n) => `M 644 inline ${sourceFile(n)}\ndata ${sourceText(n).length}\n${sourceText(n)}`,
    );
    const input = `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n${blobs.join('')}`;
    run('git', ['fast-import', '--quiet'], { input });
    run('git', ['reset', '--quiet', '--hard']);
    // Both sides find the server running.
    run('tmux', ['new-session', '-d', '-s', 'bench', 'sleep', '3600']);
    return await measure(scene);
  } finally {
    spawnSync('tmux', ['kill-server'], { env });
    await scene.quiet();
    spawnSync(process.execPath, [CLI, 'service', 'stop'], { env });
    spawnSync('rm', ['-rf', root]);
  }
}
