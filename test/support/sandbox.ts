import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { poll } from '../../src/base/poll.ts';
import { endProcesses } from '../../src/base/processes.ts';
import { resolvePaths } from '../../src/state/paths.ts';

export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');

export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.resolve(dir, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file, { recursive: true });
    else fs.writeFileSync(file, content);
  }
}

/** A git checkout, the user's or an agent's. In `write` and `commit`, null deletes a file. */
export function checkoutAt(dir, env) {
  const git = (...args) =>
    execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  return {
    dir,
    git,
    write: (files) => writeFiles(dir, files),
    read: (name) => fs.readFileSync(path.join(dir, name), 'utf8'),
    has: (name) => fs.lstatSync(path.join(dir, name), { throwIfNoEntry: false }) !== undefined,
    commit(files, message = 'change') {
      writeFiles(dir, files);
      git('add', '--all', '--', ...Object.keys(files));
      git('commit', '--quiet', '--message', message);
      return git('rev-parse', 'HEAD');
    },
  };
}

/** Waits until an agent's setup has ended, since a file that a test wrote sooner would be taken for setup's. */
async function awaitSetup(metadata) {
  const has = (name) => fs.existsSync(path.join(metadata, name));
  if (!has('record-setup.sh')) return;
  await poll(() => has('agent.started') || has('agent.exit'), { timeoutMs: 20_000 });
}

/**
 * A scratch HOME, a repository `shop` with one commit, and a private tmux server, all gone when the test
 * ends. The programs `idle` (waits) and `echoer` (prints its input) are on PATH.
 */
export function sandbox({ name = 'shop', files = { 'README.md': 'shop\n' }, config, env: extraEnv } = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'muster-')));
  const [home, bin, sockets] = ['home', 'bin', 't'].map((folder) => path.join(root, folder));
  for (const folder of [home, bin, sockets]) fs.mkdirSync(folder);
  // Built from nothing, so TMUX is unset and no setting of the developer's gets in.
  const env = {
    HOME: home,
    PATH: [bin, path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
    TMUX_TMPDIR: sockets,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    // fetch refuses this port without connecting, so no test asks a developer's own Ollama.
    OLLAMA_HOST: '127.0.0.1:9',
    // Tests of trust itself pass an empty value.
    MUSTER_TRUST: '1',
    SANDBOX: root,
    ...extraEnv,
  };
  writeFiles(home, {
    '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
  });
  const paths = resolvePaths(env);
  const warnings = [];

  const box = {
    root,
    home,
    env,
    paths,
    warnings,
    tmux: (...args) => spawnSync('tmux', ['-u', ...args], { env, encoding: 'utf8' }).stdout.trimEnd(),
    sessions: () => box.tmux('list-sessions', '-F', '#{session_name}').split('\n').filter(Boolean),
    state: () => JSON.parse(fs.readFileSync(paths.state, 'utf8')),
    at: (dir) => checkoutAt(dir, env),

    /** Puts an executable on PATH. A body with no #! line is for sh. */
    program(programName, body) {
      const file = path.join(bin, programName);
      fs.writeFileSync(file, body.startsWith('#!') ? body : `#!/bin/sh\n${body}\n`, { mode: 0o755 });
      return file;
    },

    newRepository(folder, contents = files) {
      const repository = box.at(path.join(root, folder));
      fs.mkdirSync(repository.dir, { recursive: true });
      repository.git('init', '--quiet');
      if (Object.keys(contents).length > 0) repository.commit(contents, 'first');
      return repository;
    },

    /** For calling a use case directly, which is much faster than through the command. */
    context: (overrides = {}) => ({
      cwd: box.repo.dir,
      env,
      paths,
      attended: false,
      signal: new AbortController().signal,
      self: [process.execPath, CLI],
      hosts: async () => (await import('../../src/hosts/index.ts')).hosts,
      progress() {},
      warn: (message) => warnings.push(message),
      ...overrides,
    }),

    /** Runs the built command. Resolves to execa's result, whatever the exit code. */
    muster: (args, { env: more, ...options } = {}) =>
      execa(process.execPath, [CLI, ...args], {
        cwd: box.repo.dir,
        env: { ...env, ...more },
        extendEnv: false,
        reject: false,
        ...(options.input === undefined && { stdin: 'ignore' }),
        ...options,
      }),

    /** Runs the built command with --json, and throws unless it succeeds. */
    async json([command, ...args], options = {}) {
      return JSON.parse(
        (await box.muster([command, '--json', ...args], { ...options, reject: true })).stdout,
      );
    },

    /** Starts one agent through the core. Gives its `ls --json` fields and its worktree as a checkout. */
    async start(agentName, input = {}, context = {}) {
      const { startAgents } = await import('../../src/fleet/start/start.ts');
      const request = { prompt: 'a task', agents: 'idle', name: agentName, ...input };
      const { agents, failures } = await startAgents(box.context(context), request);
      if (failures.length > 0) throw new Error(JSON.stringify(failures));
      const project = readIfExists(path.join(box.repo.dir, 'muster.yaml')) ?? '';
      // A setup that waits at a `gate` ends only when the test lets it.
      if (!project.includes('.open')) await awaitSetup(paths.agent(agents[0].id));
      return { ...agents[0], ...box.at(agents[0].worktree) };
    },
  };

  onTestFinished(async () => {
    box.tmux('kill-server');
    // Everything that this sandbox started, and nothing else, has its SANDBOX variable. The service drops that
    // variable, and is known by its HOME. On macOS a shell shows neither, and is known by its folder.
    const isOurs = ({ variable, folder }) =>
      variable('SANDBOX') === root || [variable('HOME'), folder()].some((dir) => dir?.startsWith(`${root}/`));
    await endProcesses((table) => table.filter(isOurs));
    await fs.promises.rm(root, { recursive: true, force: true, maxRetries: 5 });
  });

  box.program('idle', 'exec sleep 600');
  box.program('echoer', 'exec cat');
  // On macOS a notice would reach the developer's desktop. On Linux that takes variables which the sandbox lacks.
  if (process.platform === 'darwin') box.program('osascript', 'exit 1');
  box.repo = box.newRepository(name, config === undefined ? files : { ...files, 'muster.yaml': config });
  return box;
}
