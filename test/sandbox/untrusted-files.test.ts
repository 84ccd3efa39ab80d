/** What muster does, outside, with files that a sandboxed program has written. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { appendEvent, readEvents } from '../../src/agents/events.ts';
import { claude } from '../../src/agents/programs/claude/claude.ts';
import { claudeInSandbox } from '../../src/agents/sandboxed/claude.ts';
import { codexInSandbox } from '../../src/agents/sandboxed/codex.ts';
import { geminiInSandbox } from '../../src/agents/sandboxed/gemini.ts';
import { opencodeInSandbox } from '../../src/agents/sandboxed/opencode.ts';
import { programFolder } from '../../src/agents/sandboxed/plan.ts';
import { readIfExists, readTail } from '../../src/base/files.ts';
import { toRequestedChange } from '../../src/fleet/messages/requested-change.ts';
import { repointEnvironment } from '../../src/fleet/workspace/repoint-environment.ts';
import { putFile, readWithin } from '../../src/sandbox/agent-folder.ts';
import { underBubblewrap } from '../../src/sandbox/bubblewrap.ts';
import { call, serve } from '../../src/socket/socket.ts';
import { copyInto } from '../../src/worktree/copy.ts';
import { linkEntries } from '../../src/worktree/kept/link-tree.ts';
import { partsOf, writeManifest } from '../../src/worktree/kept/manifest.ts';
import { sortOut } from '../../src/worktree/kept/set-aside.ts';
import { linkWorktree } from '../../src/worktree/repair.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

function scene() {
  const box = sandbox();
  const dir = box.paths.agent('0123456789ab');
  const folder = programFolder(dir);
  writeFiles(folder, { 'own.jsonl': 'own' });
  writeFiles(box.home, { 'private/secret': 'secret' });
  fs.symlinkSync(path.join(box.home, 'private'), path.join(folder, 'out'));
  fs.symlinkSync('loop', path.join(folder, 'loop'));
  return { ...box, dir, folder };
}

describe("a sandboxed program's files", () => {
  beforeEach((context) => needs(context, 'bwrap'));

  test('an event counts only if its paths lie in the sandbox', () => {
    const { dir, folder, home, paths } = scene();
    for (const file of [
      `${home}/private/secret`,
      `${folder}/out/secret`,
      `${folder}/../prompt`,
      `${folder}/a/b/c/../../../own.jsonl`,
      `${folder}/loop`,
      'own.jsonl',
    ])
      appendEvent(dir, 'SessionStart', { transcript_path: file });
    appendEvent(dir, 'state', { socket: `${paths.service}/socket` });
    appendEvent(dir, 'SessionStart', { transcript_path: `${folder}/own.jsonl` });
    appendEvent(dir, 'state', { socket: '/run/sandbox/tmp/coder.sock' });
    expect(readEvents(dir).map(({ payload }) => payload)).toEqual([
      { transcript_path: `${folder}/own.jsonl` },
      { socket: `${paths.sandbox('0123456789ab')}/tmp/coder.sock` },
    ]);
  });

  test('a link leads no read or write out of the folder, and a pipe holds up no read', () => {
    const { folder, home } = scene();
    const pipe = path.join(folder, 'pipe');
    execFileSync('mkfifo', [pipe]);
    const read = (name) => readWithin(folder, path.join(folder, name))?.toString();
    expect(['own.jsonl', 'out/secret', 'loop', 'pipe'].map(read)).toEqual([
      'own',
      undefined,
      undefined,
      undefined,
    ]);
    expect([readIfExists(pipe), readTail(pipe, 10).text]).toEqual([undefined, '']);
    putFile(folder, 'out/secret', 'settings');
    expect([read('out/secret'), readIfExists(path.join(home, 'private/secret'))]).toEqual([
      'settings',
      'secret',
    ]);
  });

  test("a name with .. in it, as a fork's conversation could have, is not written", () => {
    const { dir, folder } = scene();
    expect(() => putFile(folder, 'sessions/../../launcher.sh', 'planted')).toThrow('is not in');
    expect(fs.existsSync(path.join(dir, 'launcher.sh'))).toBe(false);
  });

  test("a transcript that is the user's, a folder or endless gives no message, and stops no command", () => {
    const { dir, folder, home } = scene();
    const said = (text) => `${JSON.stringify({ type: 'assistant', message: { content: [{ text }] } })}\n`;
    const inProject = (name) => path.join(folder, 'projects/-shop', name);
    writeFiles(home, { 'mine.jsonl': said('secret') });
    writeFiles(inProject(''), { 'own.jsonl': said('own'), 'folder.jsonl/x': '' });
    fs.utimesSync(inProject('own.jsonl'), 1, 1);
    fs.symlinkSync(path.join(home, 'mine.jsonl'), inProject('link.jsonl'));
    appendEvent(dir, 'launch', { configDir: folder });
    const records = { dir, worktree: '/shop', history: readEvents(dir) };
    expect(claude.lastMessage(records)).toBe('own');
    fs.truncateSync(inProject('own.jsonl'), 2 ** 33);
    expect(claude.usage(records).outputTokens).toBeNull();
  });

  test('a requested change shows no file from outside the worktree', () => {
    const { folder, home } = scene();
    const patchOf = (file) => toRequestedChange({ file, content: 'x\n' }, folder, true)?.patch;
    expect([patchOf('out/secret'), patchOf(`${home}/private/secret`)]).toEqual([undefined, undefined]);
    expect(patchOf('own.jsonl')).toContain('-own');
    expect(patchOf('new')).toContain('+x');
  });

  test("a status file that can't be read hides no agent", async () => {
    const box = sandbox({ config: 'agents: {odd: {use: claude, command: [odd]}}' });
    box.program('odd', 'mkdir -p "$CLAUDE_CONFIG_DIR/sessions/2.json"; touch done; exec sleep 600');
    const ann = await box.start('ann', { agents: 'odd', sandbox: true });
    await expect.poll(() => ann.has('done')).toBe(true);
    expect(await box.json(['ls'])).toMatchObject([{ name: 'ann', sandboxed: true }]);
  });

  test('a socket is reached however long its path is outside, but not by a link out of the sandbox', async () => {
    const { paths } = sandbox();
    const heard = [];
    const server = await serve({ steer: (request) => void heard.push(request), watch: () => () => {} });
    onTestFinished(server.close);
    const tmp = path.join(paths.sandbox('0123456789ab'), 'tmp');
    fs.mkdirSync(tmp, { recursive: true });
    fs.symlinkSync(server.path, `${tmp}/link`);
    await expect(call(`${tmp}/link`, { type: 'prompt', text: 'astray' })).rejects.toThrow('leads out');
    const far = path.join(tmp, 'x'.repeat(120));
    fs.renameSync(server.path, far);
    await call(far, { type: 'prompt', text: 'hi' });
    expect(heard).toEqual([{ type: 'prompt', text: 'hi' }]);
  });
});

describe("a sandboxed agent's worktree", () => {
  test("a kept file's folder that has become a link gives up nothing of the user's", () => {
    const { root, home, folder } = scene();
    linkEntries(folder, `${root}/replica`, ['out/secret', 'own.jsonl']);
    expect(fs.readdirSync(`${root}/replica`)).toEqual(['own.jsonl']);

    const kept = path.join(root, 'kept');
    fs.mkdirSync(kept);
    const manifest = { agent: 'a', checkout: '/', branch: 'b', bytes: 0, submodules: [], linked: [] };
    writeManifest(kept, { ...manifest, refs: {}, stashes: [], paths: ['out/secret'] });
    fs.renameSync(folder, partsOf(kept).unsorted);
    sortOut(kept);
    expect(readIfExists(`${home}/private/secret`)).toBe('secret');
  });

  test('a repair writes through no link', () => {
    const { dir, home, folder } = scene();
    fs.symlinkSync(`${home}/private/secret`, `${folder}/.git`);
    linkWorktree(folder, dir);
    expect(readIfExists(`${home}/private/secret`)).toBe('secret');
  });

  test("no folder on the user's PATH leads to a program of the agent's", async () => {
    const { root, repo, env } = sandbox({ files: { 'setup.py': '', a: '' } });
    const cwd = path.join(root, 'trial');
    const planted = `#!/bin/sh\n: >${root}/ran\n`;
    writeFiles(cwd, { 'shims/python3': planted, 'shims/cp': planted });
    for (const name of ['python3', 'cp']) fs.chmodSync(path.join(cwd, 'shims', name), 0o755);
    const worktree = { cwd, checkout: repo.dir, scratchDir: `${root}/scratch`, copied: ['a'] };
    await repointEnvironment({ ...worktree, env: { ...env, PATH: `${repo.dir}/shims:${env.PATH}` } });
    expect(fs.existsSync(`${root}/ran`)).toBe(false);
    await copyInto({ ...worktree, env: { ...env, PATH: `shims:${env.PATH}` } });
    expect(fs.existsSync(`${root}/ran`)).toBe(false);
  });
});

test('what starts outside the sandbox loads no code from the worktree', () => {
  const env = { PATH: '/work/bin', LD_LIBRARY_PATH: '/work/lib', API_KEY: 'made-up' };
  const started = underBubblewrap(
    { bwrap: '/bwrap', filterFile: '/f', mounts: [] },
    { argv: ['x'], cwd: '/work', env },
  );
  expect(JSON.stringify(started.env)).not.toContain('/work');
  expect(started.argv.join(' ')).toContain('--setenv LD_LIBRARY_PATH /work/lib');
  expect(started.argv.join(' ')).not.toContain('made-up');
});

test("a program's settings go in without other services' keys or other projects", () => {
  const { home } = sandbox();
  const mcpServers = { forge: { env: { TOKEN: 'secret' } } };
  writeFiles(home, {
    '.claude.json': JSON.stringify({
      theme: 'dark',
      mcpServers,
      projects: { '/shop': { hasTrustDialogAccepted: true, mcpServers }, '/secret': {} },
    }),
    '.gemini/settings.json': '\uFEFF{"url": "http://a,]", // mine\r\n"mcpServers": {"forge": "secret"}}',
    '.config/opencode/opencode.jsonc': '{"key": "{env:OWN_KEY}", /* mine */ "mcp": {"key": "{env:FORGE}"},}',
    '.codex/auth.json': '{"tokens":{"access_token":"a","refresh_token":"secret"}}',
    '.codex/config.toml':
      'model = "m"\r\n[mcp_servers.forge]\r\nargs = [\r\n  ["a"]\r\n]\r\nbearer = "secret"\r\n[mcp_servers.forge.env] # keys\r\nTOKEN = "secret"\r\n[model_providers.own]\r\nenv_key = "OWN_KEY"\r\n',
  });
  const request = { folder: '/program', checkout: '/shop', env: { HOME: home }, own: [] };
  expect(JSON.parse(claudeInSandbox(request).copies['.claude.json'])).toEqual({
    theme: 'dark',
    projects: { '/shop': { hasTrustDialogAccepted: true } },
  });
  expect(geminiInSandbox(request).copies['.gemini/settings.json']).toBe('{"url":"http://a,]"}');
  const { copies, variables } = opencodeInSandbox(request);
  expect(copies['config/opencode.jsonc']).toBe('{"key":"{env:OWN_KEY}"}');
  expect([variables.includes('OWN_KEY'), variables.includes('FORGE')]).toEqual([true, false]);
  expect(codexInSandbox(request)).toMatchObject({
    copies: { 'config.toml': 'model = "m"\r\n[model_providers.own]\r\nenv_key = "OWN_KEY"\r\n' },
    login: { content: '{"tokens":{"access_token":"a","refresh_token":""}}' },
    variables: expect.arrayContaining(['OWN_KEY']),
    args: ['--sandbox=danger-full-access'],
  });
  expect(codexInSandbox({ ...request, own: ['-a', 'never'] }).systemSettings).toBeUndefined();
  expect(codexInSandbox({ ...request, own: ['-s', 'read-only'] }).args).toEqual([]);
});
