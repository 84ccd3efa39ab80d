import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseSkill } from '../../../src/coder/tools/skills.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { toolbox } from '../../support/toolbox.ts';

const skill = (name, description) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nBody of ${description}\n`;

test('skills are found afresh, the nearest wins, and a body loads on demand', async () => {
  const box = sandbox();
  const { call, instructions } = toolbox(box);
  expect(await instructions()).toContain('- debug: Find and fix');
  writeFiles(path.join(box.home, '.agents/skills'), {
    'debug/SKILL.md': skill('debug', 'mine'),
    'debug/more.md': 'More',
    'ship/SKILL.md': skill('ship', 'overruled'),
  });
  box.repo.write({
    '.agents/skills/ship/SKILL.md': `\ufeff${skill('ship', 'Use when: shipping').replaceAll('\n', '\r\n')}`,
    '.agents/skills/broken/SKILL.md': 'No header',
  });
  const text = await instructions();
  expect(text).toMatch(
    /- ship: Use when: shipping\n.*- debug: mine\n.*broken can't be used. It has no description/s,
  );
  expect(text).not.toMatch(/overruled|Body of/);
  expect(await call('skill', { name: 'debug' })).toMatch(/^Body of mine\n/);
  expect(await call('skill', { name: 'debug', file: 'more.md' })).toBe('More');
  expect(await call('skill', { name: 'debug', file: '../ship/SKILL.md' })).toContain('not among the files');
  expect(await call('skill', { name: 'none' })).toBe('error: There is no skill none.');
});

test('any header that YAML writes is read back', () => {
  const description = fc
    .string({ minLength: 1, maxLength: 200 })
    .map((text) => text.replace(/ +/g, ' ').trim() || 'x');
  fc.assert(
    fc.property(description, fc.constantFrom('\n', '\r\n'), (text, end) => {
      const file = `---\n${stringify({ description: text })}---\nA\n---\nB\n`.replaceAll('\n', end);
      expect(parseSkill(file, 'folder')).toEqual({ name: 'folder', description: text, body: 'A\n---\nB' });
    }),
  );
});

test('AGENTS.md is read in any letter case, but not through a link that leaves the work folder', async () => {
  const box = sandbox();
  const { instructions } = toolbox(box);
  box.repo.write({ 'Agents.MD': 'Use tabs.' });
  expect(await instructions()).toContain('from Agents.MD\nUse tabs.');
  box.repo.write({
    'Agents.MD': null,
    '../private/SKILL.md': skill('x', 'hidden words'),
    '.agents/skills/.keep': '',
  });
  fs.symlinkSync('../private/SKILL.md', path.join(box.repo.dir, 'AGENTS.md'));
  fs.symlinkSync(path.join(box.root, 'private'), path.join(box.repo.dir, '.agents/skills/x'));
  expect(await instructions()).toContain("AGENTS.md can't be read");
  expect(await instructions()).not.toContain('hidden words');
});

test('in a subfolder, instructions and skills are read from the top of the checkout down, and no higher', async () => {
  const box = sandbox();
  box.repo.write({
    '../AGENTS.md': 'Above.',
    'AGENTS.md': 'Top.',
    'apps/AGENTS.md': 'Middle.',
    'apps/api/AGENTS.md': 'Beside.',
    'apps/web/AGENTS.md': 'Here.',
    '.agents/skills/ship/SKILL.md': skill('ship', 'far'),
    '.agents/skills/long/SKILL.md': `${skill('long', 'x')}${'x'.repeat(48_000)}END`,
    'apps/.agents/skills/ship/SKILL.md': skill('ship', 'near'),
  });
  const { call, instructions } = toolbox(box, { cwd: path.join(box.repo.dir, 'apps/web') });
  expect(await instructions()).toMatch(/from \.\.\/\.\.\/AGENTS.md\nTop\..*Middle\..*Here\..*- ship: near/s);
  expect(await instructions()).not.toMatch(/Above|Beside|ship: far/);
  expect(await call('skill', { name: 'long' })).toContain('go on with offset 48000]');
  expect(await call('skill', { name: 'long', offset: 48_000 })).toMatch(/^x{10}END/);
});

test("a repository's worktrees share their notes, and a newer file is left alone", async () => {
  const box = sandbox();
  const cwd = path.join(box.root, 'second');
  box.repo.git('worktree', 'add', '--quiet', cwd);
  const [first, second] = [toolbox(box), toolbox(box, { cwd })];
  await Promise.all([
    first.call('remember', { note: 'Run\nmake.' }),
    second.call('remember', { note: 'No tabs.' }),
  ]);
  for (const note of ['Run make.', 'No tabs.']) expect(await second.instructions()).toContain(note);
  expect(await first.call('remember', { forget: 2, note: 'New.' })).toBe('Forgot note 2. Kept as note 3.');
  expect(await second.instructions()).toMatch(/\n1\. .*\n3\. New\.$/);
  expect(await toolbox(box, { cwd: box.home }).instructions()).not.toContain('# Notes');

  const file = path.join(box.paths.project(path.join(box.repo.dir, '.git')), 'notes.json');
  fs.writeFileSync(file, '{"version":2}');
  expect(await first.call('remember', { note: 'More.' })).toContain('from a newer muster');
  expect(await first.instructions()).toContain('from a newer muster');
  expect(fs.readFileSync(file, 'utf8')).toBe('{"version":2}');
});
