import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { withClosing } from '../../src/fleet/commit-message/closes.ts';
import { startAgents } from '../../src/fleet/start/start.ts';
import { readIssuePlan } from '../../src/plans/read-plan.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const URL = 'https://github.com/acme/shop/issues/12';

function withIssue() {
  const box = sandbox();
  box.program('gh', 'echo "$@" > "$SANDBOX/args"; cat "$SANDBOX/answer"');
  const answer = (more) =>
    writeFiles(box.root, {
      answer: JSON.stringify({
        number: 12,
        title: 'Totals are wrong',
        body: 'a\r\n- [ ] b',
        url: URL,
        state: 'OPEN',
        ...more,
      }),
    });
  answer();
  return { box, answer, read: (...issues) => readIssuePlan(box.context(), issues) };
}

test('an issue is one task, however it is named', async () => {
  const { box, answer, read } = withIssue();
  box.repo.git('remote', 'add', 'origin', 'git@github.com:Acme/shop.git');
  const prompt = `Totals are wrong\n\na\n- [ ] b\n\nThis task is the issue ${URL}`;
  expect((await read('12', '#12', 'acme/shop#12', `${URL}#issuecomment-1`)).tasks).toMatchObject([
    { prompt, closes: '#12', source: { issue: URL } },
  ]);
  expect(box.at(box.root).read('args')).toBe(`issue view ${URL} --json number,title,body,url,state\n`);
  expect(await box.json(['prompt', URL, '--agents=idle', '--dry-run'])).toMatchObject({
    tasks: [{ prompt }],
  });

  box.repo.git('remote', 'set-url', 'origin', 'https://github.com/fork/shop');
  expect((await read('12')).tasks).toMatchObject([{ closes: 'acme/shop#12' }]);
  answer({ state: 'CLOSED' });
  expect(await read('12')).toMatchObject({ tasks: [], skipped: [{ reason: 'closed' }] });
  answer({ url: URL.replace('issues', 'pull') });
  await expect(read('12')).rejects.toThrow('is a pull request');
  await expect(read('--web')).rejects.toThrow('is not an issue');
  box.program('gh', 'echo "no such issue" >&2; exit 1');
  await expect(read('12')).rejects.toMatchObject({ details: { output: 'no such issue\n' } });
});

test.each([
  ['pending work', [], {}, 'Totals are wrong\n\na\n- [ ] b\n\nCloses #12'],
  ['its own commits', ['one', 'two'], {}, 'two\n\nCloses #12\n\none'],
  ['a squash', ['one'], { squash: true, message: 'Mine' }, 'Mine\n\nCloses #12'],
])('landing %s closes the issue', async (_, commits, options, log) => {
  const { box, read } = withIssue();
  const { agents } = await startAgents(box.context(), { tasks: (await read('12')).tasks, agents: 'idle' });
  const agent = box.at(agents[0].worktree);
  for (const name of commits) agent.commit({ [name]: name }, name);
  if (commits.length === 0) agent.write({ a: 'a' });
  const land = () => checkpoint(box.context(), { name: agents[0].name, ...options });
  await land();
  expect(box.repo.git('log', '--format=%B')).toBe(`${log}\n\nfirst`);
  expect(await land()).toMatchObject({ outcome: 'nothing' });
});

test.each([
  ['fix: totals', 'fix: totals\n\nCloses #12\n'],
  ['Add\n\nSigned-off-by: A <a@b>\n', 'Add\n\nCloses #12\n\nSigned-off-by: A <a@b>\n'],
  ['Add, fixes #12', 'Add, fixes #12'],
  ['Add, fixes #123', 'Add, fixes #123\n\nCloses #12\n'],
])('%j closes its issue once, and keeps its trailers last', (message, closing) => {
  expect(withClosing(['#12'], message)).toBe(closing);
});
