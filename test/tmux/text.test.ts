import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KEYS, paste, type } from '../../src/tmux/input.ts';
import { captureScreens, listPanes } from '../../src/tmux/panes.ts';
import { openSession, safeName, sessionOpener } from '../../src/tmux/sessions.ts';
import { anyText, awkwardText, fileName } from '../support/arbitraries.ts';
import { sandbox } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

const REPORT = 'printf "%s\\0" "$(pwd -P; echo .)" "$@" > "$0.tmp"; mv "$0.tmp" "$0"; exec sleep 600';

const idleWindow = (tag, script = 'exec sleep 600') => ({
  name: 'agent',
  tag,
  cwd: '/',
  argv: ['sh', '-c', script],
});

test('arguments and the start directory reach a pane exactly', async () => {
  const box = sandbox();
  let runs = 0;
  const property = fc.asyncProperty(fileName, fc.array(anyText), async (folder, words) => {
    const [cwd, report] = [path.join(box.root, 'in', folder), path.join(box.root, `report-${++runs}`)];
    fs.mkdirSync(cwd, { recursive: true });
    await openSession(box.env, `s${runs}`, [
      { name: 'agent', tag: 't', cwd, argv: ['sh', '-c', REPORT, report, ...words] },
    ]);
    expect((await written(report)).split('\0').slice(0, -1)).toEqual([`${cwd}\n.`, ...words]);
  });
  const examples = ['a;', '#', '##[x', '#{', '#,', 'a#}'].map((folder) => [
    folder,
    [';', '\\;', '', '{', '}'],
  ]);
  await fc.assert(property, { numRuns: 40, examples });
});

test('a safe name is kept as it is by tmux, and accepted by git', async () => {
  const box = sandbox();
  const names = ['\u{1e034}', ...fc.sample(anyText, 20)].map((text, n) => `s${n}-${safeName(text)}`);
  for (const name of names) {
    await openSession(box.env, name, [idleWindow(name)]);
    box.repo.git('check-ref-format', '--branch', name);
  }
  expect((await listPanes(box.env)).map(({ session }) => session).sort()).toEqual(names.sort());
});

test('a paste reaches the program exactly, and leaves no buffer', async () => {
  const box = sandbox();
  const raw = path.join(box.root, 'raw');
  await openSession(box.env, 'one', [idleWindow('t', 'stty raw -echo; exec cat > "$SANDBOX/raw"')]);
  await written(raw);
  const [pane] = await listPanes(box.env);
  const texts = fc.sample(awkwardText.filter(Boolean), 40);
  for (const text of texts) await paste(box.env, pane, text);
  await expect.poll(() => fs.readFileSync(raw, 'utf8')).toBe(texts.join(''));
  expect(box.tmux('list-buffers')).toBe('');
});

test('every control byte reaches the program as itself, in that pane alone', async () => {
  const box = sandbox();
  const recorder = (name) => `stty raw -echo; exec cat > "$SANDBOX/${name}"`;
  const recorded = (name) => fs.readFileSync(path.join(box.root, name), 'utf8');
  await openSession(box.env, 'one', [idleWindow('t', recorder('raw'))]);
  box.tmux('split-window', '-d', '-t', '=one:', 'sh', '-c', recorder('neighbour'));
  box.tmux('set-option', '-w', '-t', '=one:', 'synchronize-panes', 'on');
  await Promise.all(['raw', 'neighbour'].map((name) => written(path.join(box.root, name))));
  const pane = (await listPanes(box.env)).find(({ tag }) => tag === 't');
  const controls = Array.from({ length: 0xa0 }, (_, code) => String.fromCharCode(code)).filter((character) =>
    /\p{Cc}/u.test(character),
  );
  const keys = [controls.join(''), ...Object.values(KEYS), '\0', '\x03', '\x7f'];
  for (const key of keys) expect(await type(box.env, pane, key)).toBe(true);
  await expect.poll(() => recorded('raw')).toBe(keys.join(''));
  expect([recorded('neighbour'), box.tmux('list-buffers')]).toEqual(['', '']);
});

test('typing to a pane whose input is turned off fails, because tmux would drop it unsaid', async () => {
  const box = sandbox();
  await openSession(box.env, 'one', [idleWindow('t')]);
  const [pane] = await listPanes(box.env);
  box.tmux('select-pane', '-d', '-t', pane.id);
  await expect(paste(box.env, pane, 'private')).rejects.toThrow(/input is turned off/);
  expect(box.tmux('list-buffers')).toBe('');
});

test('typing to a dead pane says so, and does no harm', async () => {
  const box = sandbox();
  await openSession(box.env, 'one', [idleWindow('t', 'exit 0')]);
  await expect.poll(async () => (await listPanes(box.env))[0].dead).toBe(true);
  const [pane] = await listPanes(box.env);
  expect(await type(box.env, pane, 'x')).toBe(false);
  expect([box.sessions(), box.tmux('list-buffers')]).toEqual([['one'], '']);
});

test('typing to a pane that has gone says so, and leaves no buffer', async () => {
  const box = sandbox();
  for (const name of ['one', 'two']) await openSession(box.env, name, [idleWindow(name)]);
  const [pane] = await listPanes(box.env);
  box.tmux('kill-pane', '-t', pane.id);
  expect(await type(box.env, pane, 'private')).toBe(false);
  expect(box.tmux('list-buffers')).toBe('');
});

test('screens are captured together, without a pane that has gone', async () => {
  const box = sandbox();
  for (const name of ['one', 'two'])
    await openSession(box.env, name, [idleWindow(name, `echo ${name}; exec sleep 600`)]);
  const [one, two] = await listPanes(box.env);
  const capture = async () =>
    [...(await captureScreens(box.env, [one.id, '%99', two.id]))].map(([id, text]) => [id, text.trim()]);
  await expect.poll(capture).toEqual([
    [one.id, 'one'],
    [two.id, 'two'],
  ]);
});

test('sessions that are opened together share calls, and one that fails takes no other with it', async () => {
  const box = sandbox();
  await openSession(box.env, 's2', [idleWindow('taken')]);
  const open = sessionOpener(box.env);
  // Together these are too long for one call.
  const names = Array.from({ length: 6 }, (_, n) => `s${n}`);
  const bulky = (tag) => idleWindow(tag, `exec sleep 600 # ${'é'.repeat(1500)}`);
  const results = await Promise.allSettled(
    names.map((name) => open(name, [bulky(name), idleWindow(`${name}-dev`)])),
  );
  expect(results.map(({ reason }) => reason?.details.output.trim())).toEqual(
    names.map((name) => (name === 's2' ? 'duplicate session: s2' : undefined)),
  );
  const tags = names.flatMap((name) =>
    name === 's2' ? 's2 taken' : [`${name} ${name}`, `${name} ${name}-dev`],
  );
  expect((await listPanes(box.env)).map(({ session, tag }) => `${session} ${tag}`)).toEqual(tags);
});
