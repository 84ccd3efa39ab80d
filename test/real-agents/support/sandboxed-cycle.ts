import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { IS_SOAK } from '../../support/sampling.ts';
import { writeFiles } from '../../support/sandbox.ts';
import { realSandbox } from './sandbox.ts';
import { REPLY } from './script.ts';

/**
 * Takes two sandboxed agents of one program from their start to their landing. `files` gives the user's settings and
 * login, and `run` words a prompt that has the model run a command. `forks` says that a fork inherits the conversation.
 */
export async function checkSandboxedCycle({
  program,
  args = [],
  dialect,
  env = undefined,
  files,
  run,
  forks = true,
}) {
  const box = await realSandbox({
    dialect,
    env,
    config: JSON.stringify({
      sandbox: true,
      check: 'test "$MUSTER_SANDBOX" = 1',
      agents: { [program]: { use: program, args } },
    }),
  });
  const settings = files(box.model.url);
  writeFiles(box.home, settings);
  const finish = (...names) => box.must('wait', ...names, '--timeout', '120s');
  await box.must('auto', '--background');

  const work = (name) =>
    run(`touch ${box.home}/escaped; echo x >${name}.txt && git add -A && git commit -m "Add ${name}"`);
  const ann = await box.launch('ann', ['--agents', program, work('ann')]);
  const bob = await box.launch('bob', ['--agents', program, work('bob')]);
  await finish();
  for (const agent of [ann, bob]) {
    const { usage } = await agent.until({
      sandboxed: true,
      outcome: 'finished',
      lastMessage: REPLY,
      added: 1,
    });
    expect(usage.outputTokens).toBeGreaterThan(0);
  }
  await box.must('checkpoint', 'bob');
  await box.must('kill', 'bob');

  await box.must('kill', 'ann');
  await box.must('undo');
  await box.must('resume', 'ann');
  await ann.until('ready');
  expect(await box.json(['send', 'ann', 'SAY<<still here>>'])).toMatchObject({ confirmed: true });
  await ann.until({ outcome: 'finished', lastMessage: 'still here' });
  expect(box.model.heard().join('\n')).toContain('Add ann');

  if (IS_SOAK && forks) {
    const twin = await box.launch('twin', ['ann', 'SAY<<forked>>'], undefined, 'fork');
    await twin.until({ sandboxed: true, outcome: 'finished', lastMessage: 'forked' });
    expect(box.model.requests.findLast(({ aside }) => !aside).messages).toContainEqual({
      role: 'assistant',
      text: 'still here',
    });
  }

  await box.must('checkpoint', 'ann');
  expect(box.repo.git('log', '--format=%s')).toBe('Add ann\nAdd bob\nfirst');
  expect(fs.existsSync(path.join(box.home, 'escaped'))).toBe(false);
  for (const [name, content] of Object.entries(settings))
    expect(fs.readFileSync(path.join(box.home, name), 'utf8')).toBe(content);
}
