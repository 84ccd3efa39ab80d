import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { admitEverywhere } from '../../src/fleet/queue/admit.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { forkAgent } from '../../src/fleet/start/fork.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { findWholePrompt, PROMPT_START_CHARS, shortenPrompts } from '../../src/state/long-prompts.ts';
import { readAgents, readRecordCopies, readState, updateState } from '../../src/state/store.ts';
import { untilTrashIsEmpty } from '../support/removal.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const read = (file) => fs.readFileSync(file, 'utf8');
const fixture = (name) => read(path.join(import.meta.dirname, '../fixtures', name));

const END = 'The last line of the task';
const LONG = `Fix the cart\n${'and keep the € sign\n'.repeat(200)}${END}`;

/** The names of the JSON files in the data folder that hold the end of the prompt. */
const bulkyRecords = ({ paths }) =>
  fs
    .readdirSync(paths.data, { recursive: true })
    .filter((name) => name.endsWith('.json') && read(path.join(paths.data, name)).includes(END));

/** Puts the state back as version 1 had it, with each prompt whole in its record. */
function makeVersion1({ paths }) {
  const state = { ...readState(paths), version: 1 };
  for (const agent of Object.values(state.agents)) {
    Object.assign(agent, { prompt: findWholePrompt(paths, agent), prompt_digest: undefined });
    fs.rmSync(path.join(paths.agent(agent.id), 'whole-prompt'));
    writeFiles(paths.agent(agent.id), { 'agent.json': JSON.stringify({ version: 1, agent }) });
  }
  fs.writeFileSync(paths.state, JSON.stringify(state));
}

test('a long prompt of version 1 opens whole, and the first change moves it out of the records', async () => {
  const { paths } = sandbox();
  const whole = fixture('v2/whole-prompt');
  writeFiles(paths.data, { 'state.json': fixture('v1/state-long-prompt.json') });
  expect(findWholePrompt(paths, readAgents(paths)[0])).toBe(whole);

  await updateState(paths, () => {});
  expect(JSON.parse(read(paths.state))).toEqual(JSON.parse(fixture('v2/state.json')));
  const [agent] = readAgents(paths);
  expect(readRecordCopies(paths)).toEqual([agent]);
  expect(read(path.join(paths.agent(agent.id), 'whole-prompt'))).toBe(whole);
  expect(findWholePrompt(paths, agent)).toBe(whole);
});

test('a migration that fails, or died half done, loses nothing and is done again', async () => {
  const { paths } = sandbox();
  const text = fixture('v1/state-long-prompt.json');
  writeFiles(paths.data, { 'state.json': text });
  const file = path.join(paths.agent(readAgents(paths)[0].id), 'whole-prompt');
  fs.mkdirSync(file, { recursive: true });
  await expect(updateState(paths, () => {})).rejects.toThrow();
  expect(read(paths.state)).toBe(text);

  fs.rmdirSync(file);
  fs.writeFileSync(file, 'Step 1');
  await updateState(paths, () => {});
  expect(findWholePrompt(paths, readAgents(paths)[0])).toBe(fixture('v2/whole-prompt'));
});

test.each([
  ['blank lines on top', `${'\n'.repeat(PROMPT_START_CHARS)}Fix the cart\nnow`],
  ['a character across the cut', `Fix the cart\n${'😀'.repeat(PROMPT_START_CHARS)}`],
])('the start of a prompt with %s is sound, and has its first words', (_, prompt) => {
  const { paths } = sandbox();
  const twins = ['a', 'b'].map((id) => ({ id, git_dir: '/shop/.git', prompt }));
  shortenPrompts(twins, ({ id }) => paths.agent(id));
  for (const agent of twins) {
    expect(prompt).toContain(agent.prompt);
    expect(agent.prompt.isWellFormed()).toBe(true);
    expect(agent.prompt).toMatch(/^Fix the cart\n/);
    expect(findWholePrompt(paths, agent)).toBe(prompt);
  }
});

test.each([1, 2])(
  'from version %i, a long prompt stays whole through kill, undo and resume',
  async (version) => {
    const box = sandbox();
    box.program('reader', 'printf %s "$1" > "$SANDBOX/given"; exec sleep 600');
    const given = path.join(box.root, 'given');
    const wasGiven = () => fs.existsSync(given) && read(given) === LONG;
    expect((await box.start('ann', { prompt: LONG, agents: 'reader' })).prompt).toBe(LONG);
    await expect.poll(wasGiven).toBe(true);
    expect(bulkyRecords(box)).toEqual([]);

    if (version === 1) makeVersion1(box);
    await killAgents(box.context(), { names: ['ann'] });
    await untilTrashIsEmpty(box);
    expect(bulkyRecords(box)).toEqual([]);
    await undo(box.context(), {});
    fs.rmSync(given);
    await resumeAgents(box.context(), { names: ['ann'], again: true });
    await expect.poll(wasGiven).toBe(true);
    expect((await box.json(['ls']))[0].prompt).toBe(LONG);
  },
);

test('the queue, a fork, `ls -w --json` and the commit message all have the end of a long prompt', async () => {
  const box = sandbox();
  box.program('reader', 'printf %s "$1" > "$SANDBOX/$MUSTER_AGENT"; exec sleep 600');
  const given = (name) => () => read(path.join(box.root, name));
  await box.start('first', { maxRunning: 1 });
  const ann = await box.start('ann', { prompt: LONG, agents: 'reader', maxRunning: 1 });
  expect(ann.status).toBe('queued');
  await killAgents(box.context(), { names: ['first'] });
  await admitEverywhere(box.context());
  await expect.poll(given('ann')).toBe(LONG);

  await forkAgent(box.context(), { name: 'ann', as: 'bob' });
  await expect.poll(given('bob')).toContain(LONG);
  const watching = box.muster(['ls', '-w', '--json']);
  const [line] = await once(createInterface(watching.stdout), 'line');
  watching.kill();
  expect(JSON.parse(line).map(({ prompt }) => prompt)).toEqual([LONG, LONG]);

  ann.write({ 'a.txt': 'a\n' });
  await checkpoint(box.context(), { name: 'ann' });
  expect(box.repo.git('log', '-1', '--format=%B')).toContain(END);
});

test('a program is never given just the start of its task, and a listing says that the rest is lost', async () => {
  const box = sandbox();
  const { id } = await box.start('ann', { prompt: LONG });
  await stopAgents(box.context(), { names: ['ann'] });
  writeFiles(box.paths.agent(id), { 'whole-prompt': 'another task' });
  const says = "Only the start of ann's prompt is known";
  const [resumed] = await resumeAgents(box.context(), { names: ['ann'], again: true });
  expect(resumed).toMatchObject({ resumed: false, problem: { message: expect.stringContaining(says) } });
  const { stdout, stderr } = await box.muster(['ls', '--json']);
  expect(JSON.parse(stdout)[0].prompt).toBe(LONG.slice(0, PROMPT_START_CHARS));
  expect(stderr).toContain(says);
});
