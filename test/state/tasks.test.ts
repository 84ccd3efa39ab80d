import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { listOpenBacklogs } from '../../src/state/open-backlogs.ts';
import { readBacklog, updateTask, wholeTaskPrompt } from '../../src/state/tasks.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const GIT_DIR = '/shop/.git';
const FIXTURE = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/v1/tasks.json'), 'utf8');

function stored(text) {
  const { paths } = sandbox({ files: {} });
  writeFiles(paths.repository(GIT_DIR), { 'tasks.json': text });
  return { paths, read: () => fs.readFileSync(path.join(paths.repository(GIT_DIR), 'tasks.json'), 'utf8') };
}

test('tasks.json of version 1 opens whole, and a change keeps the rest and opens the backlog', async () => {
  const { paths, read } = stored(FIXTURE);
  const expected = JSON.parse(FIXTURE);
  expect(readBacklog(paths, GIT_DIR)).toEqual(expected);
  await updateTask(paths, GIT_DIR, 1, () => {});
  expect(listOpenBacklogs(paths)).toEqual([]);

  await updateTask(paths, GIT_DIR, 1, (task) => task.retries++);
  expected.tasks[0].retries++;
  expect(JSON.parse(read())).toEqual(expected);
  expect(listOpenBacklogs(paths)).toEqual([GIT_DIR]);
});

test('tasks that were merged with git, or may yet be, open whole', () => {
  const text = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/v1/tasks-merged.json'), 'utf8');
  expect(readBacklog(stored(text).paths, GIT_DIR)).toEqual(JSON.parse(text));
});

test.each([
  ['{"version": 99}', 'from a newer muster'],
  [FIXTURE.slice(0, 200), 'is damaged'],
])('a newer or damaged tasks.json is refused, and left as it is (%#)', async (text, message) => {
  const { paths, read } = stored(text);
  await expect(updateTask(paths, GIT_DIR, 1, (task) => task.retries++)).rejects.toThrow(message);
  expect(read()).toBe(text);
});

test('a long prompt is stored apart, and no task starts on only the start of one', async () => {
  const { paths, read } = stored(FIXTURE);
  const prompt = 'long '.repeat(20_000);
  await updateTask(paths, GIT_DIR, 1, (task) => Object.assign(task, { prompt }));
  const { tasks } = readBacklog(paths, GIT_DIR);
  expect(read().length).toBeLessThan(10_000);
  expect(wholeTaskPrompt(paths, GIT_DIR, tasks[0])).toBe(prompt);
  expect(() => wholeTaskPrompt(paths, GIT_DIR, tasks[3])).toThrow('missing or altered');
});
