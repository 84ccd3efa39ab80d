import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { isSheltering, runSheltered } from '../../src/base/sheltered.ts';
import { system } from '../../src/base/system/index.ts';
import { macos } from '../../src/base/system/macos.ts';
import { connectMcp } from '../../src/coder/tools/mcp/connection.ts';
import { openTerminals } from '../../src/coder/tools/terminals.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { imitateMacos } from '../support/macos.ts';
import { sandbox } from '../support/sandbox.ts';
import { gate, open, SETSID } from '../support/stubs.ts';

/** Shell text that starts `command` as an orphan in a session of its own, and notes its pid under `name`. */
const detach = (name, command) => `(${SETSID} ${command} >/dev/null 2>&1 & echo $! > "$SANDBOX/${name}.pid")`;

async function pidOf(box, name) {
  const file = path.join(box.root, `${name}.pid`);
  const read = () => (fs.existsSync(file) ? Number(fs.readFileSync(file, 'utf8')) : 0);
  // It has become the detached program once it leads its own group.
  await expect
    .poll(() => system.listProcesses().some(({ pid, group }) => pid === read() && group === pid))
    .toBe(true);
  return read();
}

/** Shell text that keeps a program running whose environment macOS does show. */
const withNode = (name) =>
  `sh -c 'node -e "fs.writeFileSync(process.argv[1], String(process.pid)); setInterval(() => {}, 1000)" "$SANDBOX/${name}.up"; sleep 600'`;

test("reads ps's columns, and takes no argument for a variable", () => {
  const rows = [
    [
      '  501     1   501 Ss   ??       Thu Jan  1 09:05:00 2026    ',
      'node a.js MARK=argument',
      ' HOME=/Users/a b X=1',
    ],
    ['  502   501   501 S+   ttys003  Thu Jan 15 09:05:01 2026    ', '/bin/sh -c MARK=argument', ''],
    ['  503   501   501 Z    ??       Thu Jan 15 09:05:02 2026    ', '<defunct>', ''],
    ['  504     1   504 S    ??       Thu Jan 15 09:05:03 2026    ', '/usr/libexec/trustd --agent', ''],
  ];
  const [node, shell, service, ...rest] = macos((file, [flags]) => {
    if (file.endsWith('lsof')) return 'p502\nfcwd\nn/Users/a b/caf\\xc3\\xa9\\\\x41\n';
    const lines = rows.map(([columns, command, env]) =>
      flags.includes('E') ? `${columns.slice(0, 6)}${command}${env}` : `${columns} ${command}`,
    );
    return lines.join('\n');
  }).listProcesses();
  expect(node).toMatchObject({
    pid: 501,
    parent: 1,
    started: 'Thu Jan 1 09:05:00 2026',
    terminal: undefined,
  });
  expect([node.variable('HOME'), node.variable('MARK')]).toEqual(['/Users/a b', undefined]);
  expect([shell.terminal, shell.variable('MARK')]).toEqual(['ttys003', undefined]);
  expect([node, shell, service].map((entry) => entry.isOpaque())).toEqual([false, true, false]);
  expect([shell.folder(), rest]).toEqual(['/Users/a b/café\\x41', []]);
});

test("where ps can't run, that is said, and not taken to mean that nothing runs", () => {
  expect(() => macos(() => '').listProcesses()).toThrow("/bin/ps won't run here");
});

test('a later command sees that a sheltered program is still running', async (context) => {
  const box = sandbox();
  imitateMacos(context, box);
  const shelter = { label: 'a b/é', scratchDir: box.root };
  const running = runSheltered(box.context(), ['/bin/sh', '-c', gate('move')], shelter);
  await expect.poll(() => isSheltering('a b/é')).toBe(true);
  expect(isSheltering('a b')).toBe(false);
  open(box, 'move');
  await running;
  expect(isSheltering('a b/é')).toBe(false);
});

test("kill ends the agent's detached shells, and none of the user's", async (context) => {
  const box = sandbox();
  imitateMacos(context, box);
  box.program(
    'spawner',
    // Node closes the badge for its children, as `9>&-` does here.
    `cd /\n${detach('plain', 'sleep 600')}\n${detach('away', `${withNode('away')} 9>&-`)}\nexec sleep 600`,
  );
  const sarah = await box.start('sarah', { agents: 'spawner' });
  const asUser = (script, cwd) => execa('/bin/sh', ['-c', script], { cwd, env: box.env, extendEnv: false });
  await asUser(detach('server', withNode('server')), sarah.worktree);
  await asUser(detach('script', 'sleep 600'), sarah.worktree);
  box.tmux('new-session', '-d', '-s', 'mine', '-c', sarah.worktree, `${gate('never')}`);
  const shell = Number(box.tmux('display-message', '-p', '-t', '=mine:', '#{pane_pid}'));
  const pids = await Promise.all(['plain', 'away', 'server', 'script'].map((name) => pidOf(box, name)));
  await expect.poll(() => fs.readdirSync(box.root).filter((name) => name.endsWith('.up')).length).toBe(2);

  await killAgents(box.context(), { names: ['sarah'] });
  await expect.poll(() => [...pids, shell].map(isAlive)).toEqual([false, false, true, true, true]);
  expect(box.warnings).toEqual([expect.stringMatching(`"sleep 600" was left running.*kill ${pids[3]}$`)]);
});

test("a later run ends what the coder's terminal left detached", async (context) => {
  const box = sandbox();
  imitateMacos(context, box);
  const [first, later] = [1, 2].map(() => openTerminals(box.repo.dir, 'conversation'));
  await (await first.start(box.context(), detach('job', 'sleep 600'), 'turn')).ended;
  const pid = await pidOf(box, 'job');
  expect(await later.releaseAll()).toBe(1);
  await expect.poll(() => isAlive(pid)).toBe(false);
  await first.releaseAll();
});

test('the shells of an MCP server end with it', async (context) => {
  const box = sandbox();
  imitateMacos(context, box);
  const stub = path.resolve(import.meta.dirname, '../support/mcp-stub.mjs');
  const command = box.program(
    'server',
    `sleep 600 >/dev/null 2>&1 & echo $! > helper\nexec node '${stub}' ping`,
  );
  const server = { name: 'kit', command, args: [], env: {} };
  await (await connectMcp(server, box.context(), box.context().signal)).close();
  await expect.poll(() => isAlive(Number(box.repo.read('helper')))).toBe(false);
});

test('copy: works from another volume, where cloning fails', async () => {
  const box = sandbox({ files: { '.gitignore': 'deps/\n' }, config: 'copy: [deps]\n' });
  box.repo.write({ 'deps/a/index.js': 'a' });
  // Apple's cp makes the folders, and fails on each file (file_cmds, cp/utils.c).
  const cp = box.program(
    'apple-cp',
    'case $1 in -c*) mkdir -p "$3/a"; echo "clonefile failed: Cross-device link" >&2; exit 1;; esac; exec cp "$@"',
  );
  const commands = macos().copyCommands.map(([, ...flags]) => [cp, ...flags]);
  vi.spyOn(system, 'copyCommands', 'get').mockReturnValue(commands);
  const sarah = await box.start('sarah');
  expect([sarah.read('deps/a/index.js'), sarah.has('deps/deps')]).toEqual(['a', false]);
});
