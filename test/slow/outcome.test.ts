import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readStoredEnding } from '../../src/agents/stored-ending.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { sendMessage } from '../../src/fleet/messages/send.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { readAgentStatuses } from '../../src/fleet/status/read-status.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { openSession } from '../../src/tmux/sessions.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { gate, open, screenOf, written } from '../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

const ALL = { names: ['all'] };

/** Each agent's status and outcome, by name. */
async function standings(box) {
  const seen = await readAgentStatuses(box.context(), Object.values(box.state().agents));
  return Object.fromEntries(seen.map(({ agent, status, outcome }) => [agent.name, `${status} ${outcome}`]));
}

const until = (box, wanted) => expect.poll(() => standings(box)).toMatchObject(wanted);

const landed = (results) => results.filter(({ outcome }) => outcome === 'landed').map(({ name }) => name);

/** Stands in for Claude Code: it fires the hooks that its prompt names, and then shows the idle screen. */
function installClaude(box) {
  const idle = path.join(import.meta.dirname, '../fixtures/programs/claude/idle.txt');
  box.program(
    'claude',
    `for prompt; do :; done
[ -z "$MUSTER_RESUMED" ] || prompt=
for event in SessionStart $prompt; do echo '{}' | sh "$MUSTER_HOOK" $event; done
echo work > "$MUSTER_AGENT.txt"
cat '${idle}'
touch "$SANDBOX/$MUSTER_AGENT.idle"
exec sleep 600`,
  );
}

test('outlives a tmux server that died unwatched, a resume, a stop and an undone kill', async () => {
  const box = sandbox();
  installClaude(box);
  const hooks = {
    done: 'UserPromptSubmit Stop',
    broke: 'UserPromptSubmit StopFailure',
    midway: 'UserPromptSubmit Stop UserPromptSubmit',
  };
  for (const [name, prompt] of Object.entries(hooks)) await box.start(name, { agents: 'claude', prompt });
  for (const name of Object.keys(hooks)) await written(path.join(box.root, `${name}.idle`));
  const all = (status) => ({
    done: `${status} finished`,
    broke: `${status} failed`,
    midway: `${status} interrupted`,
  });

  box.tmux('kill-server');
  await until(box, all('stopped'));
  await resumeAgents(box.context(), ALL);
  await until(box, all('ready'));
  expect((await box.muster(['ls'])).stdout).toMatch(/claude +ready .*claude +failed .*claude +interrupted /s);

  // An earlier muster stored nothing when it resumed an agent.
  for (const { id } of Object.values(box.state().agents))
    fs.rmSync(path.join(box.paths.agent(id), 'outcome.json'));
  expect(await standings(box)).toEqual(all('ready'));

  await stopAgents(box.context(), ALL);
  await killAgents(box.context(), ALL);
  await undo(box.context(), {});
  expect(await standings(box)).toEqual(all('stopped'));
  const results = await checkpointAll(box.context(), {});
  expect(landed(results)).toEqual(['done']);
  expect(results.find(({ name }) => name === 'midway').reason).toContain('it was interrupted');
  expect(await checkpoint(box.context(), { name: 'midway' })).toMatchObject({ outcome: 'landed' });
});

test("a program with patterns is judged by its last output, and never by an earlier turn's", async () => {
  const box = sandbox({ config: TAKER_CONFIG });
  installTaker(box);
  await box.start('done', { agents: 'taker', prompt: 'write a' });
  const again = await box.start('again', { agents: 'taker', prompt: 'write b' });
  await until(box, { done: 'ready finished', again: 'ready finished' });
  box.tmux('send-keys', '-t', `=${again.session}:agent`, 'hold never', 'Enter');
  await expect.poll(() => screenOf(box, again)).toContain('working on hold');

  box.tmux('kill-server');
  await until(box, { done: 'stopped finished', again: 'stopped interrupted' });
  await resumeAgents(box.context(), ALL);
  await until(box, { done: 'ready finished', again: 'ready interrupted' });
  await sendMessage(box.context(), { name: 'again', message: 'write c' });
  await until(box, { again: 'ready finished' });
});

test("a pane's last output is kept when its server is killed outright, in a file of any name", async () => {
  const box = sandbox();
  const tailFile = path.join(box.root, "it's #{pid} #[x] %Y $(touch x);");
  const argv = ['/bin/sh', '-c', 'seq 9000; exec sleep 600'];
  await openSession(box.env, 'one', [{ name: 'agent', tag: 'x', cwd: box.root, argv, tailFile }]);
  await expect.poll(() => screenOf(box, { session: 'one' })).toContain('9000');
  process.kill(Number(box.tmux('display-message', '-p', '#{pid}')), 'SIGKILL');
  await expect.poll(() => fs.readFileSync(tailFile, 'utf8')).toMatch(/9000\r\n$/);
  expect(fs.statSync(tailFile).size).toBe(16_384);
});

test('a program with no adapter has finished only if it exited with 0 by itself', async () => {
  const box = sandbox();
  box.program('polite', 'trap "exit 0" TERM; touch "$SANDBOX/up"; sleep 600 & wait');
  for (const program of ['true', 'false', 'polite']) await box.start(program, { agents: program });
  await written(path.join(box.root, 'up'));
  await until(box, { true: 'exited finished', false: 'exited failed' });
  const stopped = { true: 'stopped finished', false: 'stopped failed', polite: 'stopped interrupted' };

  await stopAgents(box.context(), ALL);
  expect(await standings(box)).toEqual(stopped);
  const stored = Object.values(box.state().agents).map(({ id }) =>
    path.join(box.paths.agent(id), 'outcome.json'),
  );
  // As if an earlier muster had stopped them.
  for (const file of stored) fs.rmSync(file);
  expect(await standings(box)).toEqual(stopped);

  await killAgents(box.context(), ALL);
  await undo(box.context(), {});
  expect(await standings(box)).toEqual(stopped);
});

test('a program that exits with 0 for want of a prompt has not finished its task', async () => {
  const box = sandbox();
  box.program('once', `[ -n "$1" ] || exit 0; echo half > work; [ -n "$MUSTER_RESUMED" ] || exit 3`);
  await box.start('sarah', { agents: 'once' });
  await until(box, { sarah: 'exited failed' });

  await resumeAgents(box.context(), ALL);
  await until(box, { sarah: expect.stringContaining('exited') });
  expect(await standings(box)).toEqual({ sarah: 'exited failed' });
  expect(landed(await checkpointAll(box.context(), {}))).toEqual([]);

  await resumeAgents(box.context(), { ...ALL, again: true });
  await until(box, { sarah: 'exited finished' });
});

test('pick and prune leave a silent program alone, and pick lands its work only by name', async () => {
  const box = sandbox({ config: 'check: "true"\n' });
  box.program('quiet', `echo half > small; exec sleep 600`);
  box.program('slow', `${gate('slow')}; seq 9 > large`);
  await box.start('try', { agents: 'quiet,slow' });
  await until(box, { try: 'unknown unknown' });
  expect(await pick(box.context(), {})).toMatchObject({
    name: null,
    problem: { message: expect.stringContaining('try passes, but may still be working') },
  });

  open(box, 'slow');
  await until(box, { 'try-2': 'exited finished' });
  expect(await pick(box.context(), {})).toMatchObject({ name: 'try-2', kills: [] });
  expect(box.warnings.join()).toContain('try may still be working, so it was not killed');

  expect(await pick(box.context(), { name: 'try', keep: true })).toMatchObject({ name: 'try' });
  expect((await prune(box.context(), {})).agents).toMatchObject([
    { name: 'try', removed: false },
    { name: 'try-2', removed: true },
  ]);
});

test('the queue passes over an agent that began another turn while the one before it was checked', async () => {
  const box = sandbox({ config: TAKER_CONFIG });
  installTaker(box);
  const agents = [];
  for (const name of ['one', 'two'])
    agents.push(await box.start(name, { agents: 'taker', prompt: `write ${name}` }));
  await until(box, { one: 'ready finished', two: 'ready finished' });
  const queue = checkpointAll(box.context(), { check: `touch "$SANDBOX/checking"; ${gate('check')}` });
  await written(path.join(box.root, 'checking'));
  await sendMessage(box.context(), { name: 'two', message: 'hold never' });
  open(box, 'check');
  expect(await queue).toMatchObject([
    { name: 'one', outcome: 'landed' },
    { name: 'two', outcome: 'skipped', reason: expect.stringContaining('is still running') },
  ]);
});

test('outcome.json of version 1 opens whole', () => {
  const { root } = sandbox();
  const text = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/v1/outcome.json'), 'utf8');
  writeFiles(root, { 'outcome.json': text });
  expect(readStoredEnding(root)).toEqual(JSON.parse(text));
});
