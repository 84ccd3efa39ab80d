// A place to run muster that touches nothing of the user's. For the demo and the install check.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const CHECKOUT = path.resolve(import.meta.dirname, '..');

const WAIT_MS = 60_000;
const PASSED_ON = ['TERM', 'NO_COLOR', 'FORCE_COLOR', 'COLUMNS', 'LANG', 'LC_ALL'];
const GIT_CONFIG = '[user]\nname = muster\nemail = muster@example.com\n[init]\ndefaultBranch = main\n';

/** Resolves to the output, unless `show` sends that to the terminal. */
async function execute([file, ...args], { show = false, exitCodes = [0], ...options }) {
  const output = show ? 'inherit' : 'pipe';
  // Detached, so that Ctrl+C lets a command finish and never cuts the clean-up short.
  const child = spawn(file, args, { ...options, detached: true, stdio: ['ignore', output, output] });
  const text = { stdout: '', stderr: '' };
  for (const stream of Object.keys(text)) {
    child[stream]?.setEncoding('utf8').on('data', (chunk) => {
      text[stream] += chunk;
    });
  }
  const [code] = await once(child, 'close').catch((error) => {
    throw error.code === 'ENOENT' ? new Error(`${file} is not installed, or not on PATH.`) : error;
  });
  if (exitCodes.includes(code)) return text.stdout.trimEnd();
  throw new Error(`${[file, ...args].join(' ')} exited with ${code}.\n${text.stderr}`.trimEnd());
}

function createScratch(root, signal) {
  const [home, bin, sockets, repo] = ['home', 'bin', 't', 'shop'].map((name) => path.join(root, name));
  for (const folder of [home, bin, sockets, repo]) fs.mkdirSync(folder);
  fs.writeFileSync(path.join(home, '.gitconfig'), GIT_CONFIG);
  // With no TMUX and its own TMUX_TMPDIR, the default tmux server is a private one.
  const env = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])),
    HOME: home,
    PATH: [bin, path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
    TMUX_TMPDIR: sockets,
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const run = (argv, options) => {
    signal.throwIfAborted();
    return execute(argv, { cwd: repo, env, ...options });
  };
  // By its path, so that a muster elsewhere on PATH can't stand in for a missing one.
  const command = path.join(bin, 'muster');
  const muster = (args, options) => run([command, ...args], options);

  return {
    root,
    home,
    repo,
    /** The caller puts the muster to run here. */
    command,
    run,
    muster,
    json: async ([verb, ...args]) => JSON.parse(await muster([verb, '--json', ...args])),

    /** Makes `repo` a repository with a copy of the example app. */
    async copyExample() {
      fs.cpSync(path.join(CHECKOUT, 'examples/shop'), repo, { recursive: true });
      await run(['git', 'init', '--quiet']);
      await run(['git', 'add', '--all']);
      await run(['git', 'commit', '--quiet', '--message', 'Open the shop']);
    },

    async waitFor(what, isDone) {
      const deadline = Date.now() + WAIT_MS;
      while (!(await isDone())) {
        if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
        await sleep(200, undefined, { signal });
      }
    },

    async remove() {
      // Each may fail when there is nothing for it to end.
      const attempt = (argv) => execute(argv, { cwd: root, env }).catch(() => {});
      await attempt([command, 'reset', '--yes', '--force']);
      await attempt([command, 'service', 'stop']);
      await attempt(['tmux', 'kill-server']);
      await fs.promises.rm(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/**
 * Runs `action` with a scratch HOME, repository folder and tmux server, and removes them however it ends.
 * Sets the exit code, and resolves to whether all went well.
 */
export async function withScratch(action) {
  const interrupt = new AbortController();
  const abort = () => interrupt.abort();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, abort);
  process.stdout.on('error', abort);

  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'muster-')));
  const scratch = createScratch(root, interrupt.signal);
  try {
    await action(scratch);
  } catch (error) {
    if (!interrupt.signal.aborted) console.error(`error: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await scratch.remove();
  }
  if (interrupt.signal.aborted) process.exitCode = 130;
  return !process.exitCode;
}
