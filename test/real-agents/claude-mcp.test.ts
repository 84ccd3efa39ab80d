import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { anthropic } from './support/anthropic.ts';
import { isLead, LEAD, leading, resultsOf, withMuster } from './support/leading.ts';
import { realSandbox } from './support/sandbox.ts';
import { REPLY } from './support/script.ts';

test('the real claude leads two more from start to checkpoint', async () => {
  const plan = [];
  const box = await realSandbox({
    dialect: leading(anthropic, plan),
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: 'made-up',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'false',
    }),
    config: 'check: test -e fix.txt\nagents:\n  cc: {use: claude, args: [--allowedTools, "Bash(touch *)"]}\n',
  });
  const projects = { [box.repo.dir]: { hasTrustDialogAccepted: true } };
  writeFiles(box.home, { '.claude.json': JSON.stringify({ hasCompletedOnboarding: true, projects }) });
  const wait = ['wait', { timeout_seconds: 120 }, /ready.*ready/];
  const steps = [
    ['start', { agents: 'cc --flag', prompt: 'a task' }, /policy refuses.*hint: choose from/],
    ['start', { agents: 'cc:2', name: 'ann', prompt: 'RUN<<touch try.txt>>' }, /ann-2/],
    wait,
    ['send', { name: 'ann-2', message: 'RUN<<touch fix.txt>>' }, /confirmed\W+true/],
    wait,
    ['list', {}, /total\W+2/],
    ['compare', {}, /outcome\W+passed.*outcome\W+failed/],
    ['diff', { name: 'ann-2' }, /diff --git a\/fix.txt/],
    ['conflicts', {}, /conflicts\W+\[\]/],
    ['checkpoint', { name: 'ann' }, /Nothing was landed.*hint: /],
    ['checkpoint', { name: 'ann-2', message: 'Fix it' }, /outcome\W+landed/],
    ['kill', { names: ['all'] }, /killed\W+true/],
  ];
  for (const [name, input] of steps)
    plan.push({ name: `mcp__muster__fleet_${name}`, input: { work_dir: box.repo.dir, ...input } });

  const run = withMuster(box);
  await run('claude', ['mcp', 'add', '--scope', 'user', 'muster', '--', 'muster', 'mcp']);
  const { stdout } = await run('claude', [
    '-p',
    LEAD,
    '--permission-mode',
    'manual',
    '--allowedTools',
    'mcp__muster',
  ]);
  expect(stdout).toBe(REPLY);
  const last = box.model.requests.findLast(isLead);
  expect(last.body.tools.filter(({ name }) => name.startsWith('mcp__muster__'))).toHaveLength(19);
  expect(resultsOf(last)).toEqual(steps.map(([, , result]) => expect.stringMatching(result)));
  expect([box.repo.has('fix.txt'), box.repo.git('log', '-1', '--format=%s')]).toEqual([true, 'Fix it']);
  expect(box.sessions()).toEqual([]);
});
