import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { anthropic } from './support/anthropic.ts';
import { realSandbox } from './support/sandbox.ts';

/** A failed check's output reaches the model, so this one tells the scripted model what to do about it. */
const CHECK = "test ! -e broken || { echo 'RUN<<rm broken>>'; exit 1; }";

const PLAN = `- {name: first, prompt: 'RUN<<touch first.txt broken>>'}
- {name: second, after: first, prompt: 'RUN<<cp first.txt second.txt>>'}
`;

test('a backlog lands in order, with a failed check sent back, and --max-cost holds the next task', async () => {
  const box = await realSandbox({
    dialect: anthropic,
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: 'made-up',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'false',
    }),
    config: JSON.stringify({
      check: CHECK,
      defaultAgents: 'cc',
      agents: { cc: { use: 'claude', args: ['--permission-mode', 'manual'] } },
    }),
  });
  const projects = { [box.repo.dir]: { hasTrustDialogAccepted: true } };
  writeFiles(box.home, {
    '.claude.json': JSON.stringify({ hasCompletedOnboarding: true, projects }),
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash'] } }),
    'plan.yaml': PLAN,
  });

  await box.must('prompt', '--tasks', `${box.home}/plan.yaml`, '--land', '--retry=1', '--max-cost=0.00001');
  await box.muster(['wait', '--timeout', '120s']);
  expect(await box.json(['tasks'])).toMatchObject([
    { state: 'landed', retries: 1, costUsd: expect.any(Number) },
    { state: 'queued', reason: expect.stringContaining('--max-cost') },
  ]);

  await box.must('tasks', 'retry', 'second', '--now');
  await box.must('wait', '--timeout', '120s');
  expect(box.repo.git('ls-files').split('\n')).toEqual([
    'README.md',
    'first.txt',
    'muster.yaml',
    'second.txt',
  ]);
  expect(await box.json(['ls'])).toEqual([]);
});
