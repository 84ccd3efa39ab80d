import { expect, test } from 'vitest';
import { answerAgent } from '../../src/fleet/messages/approve-deny.ts';
import { watchTeam } from '../../src/team/watch-team.ts';
import { watchWorker } from '../../src/team/watch-worker.ts';
import { call, coderScene, shell, write } from '../support/coder.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { collect, leadOf } from '../support/team.ts';

const SLOWLY = { timeout: 30_000 };

const isLead = ({ tools }) => JSON.stringify(tools).includes('start_workers');
const stepOf = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length;

test('a lead delegates, waits, compares, and lands the attempt that the user approves', async () => {
  const results = [];
  const best = () => /^Verdict: proven\. (\S+) is first/.exec(results[3])[1];
  const leadSteps = [
    () => call('start_workers', { tasks: [{ prompt: 'write the answer', name: 'try', attempts: 2 }] }),
    () => call('wait_for_workers', {}),
    () => call('compare_workers', {}),
    () => call('land_worker', { name: best() }),
    () => call('land_worker', { name: best(), message: 'Add the answer' }),
  ];
  const answers = ['41\n', '42\n'];
  function script(request) {
    const step = stepOf(request);
    if (!isLead(request))
      return step === 0 ? { calls: [write('answer', answers.pop())] } : { text: 'I wrote it.' };
    results[step] = request.messages.at(-1).text;
    return step < leadSteps.length ? { calls: [leadSteps[step]()] } : { text: 'done' };
  }
  const { box, repo, open } = await coderScene(script, {
    files: { 'muster.yaml': 'check: grep 42 answer && test -z "$OPENAI_API_KEY"' },
  });
  const lead = await open({ profile: 'lead', autonomy: 'full' });
  const asked = [];
  const result = await lead.prompt('get the answer', async ({ call, categories }) => {
    asked.push({ name: call.name, patch: call.patch, categories, hasLanded: repo.has('answer') });
    return asked.length === 1 ? 'deny' : 'once';
  });

  expect(result).toMatchObject({ stop: 'end', text: 'done' });
  expect(results[2].match(/: ready\nIts answer:\nI wrote it\./g)).toHaveLength(2);
  expect(results[3]).toMatch(/: passed.*: failed.*fails check/s);
  expect(results.slice(4)).toEqual([expect.stringContaining('Denied'), expect.stringContaining('Landed')]);
  const question = {
    name: 'land_worker',
    patch: expect.stringContaining('+42'),
    categories: [],
    hasLanded: false,
  };
  expect(asked).toEqual([question, question]);
  expect([repo.read('answer'), repo.git('log', '-1', '--format=%s')]).toEqual(['42\n', 'Add the answer']);

  await lead.close();
  expect(await box.json(['ls'])).toMatchObject(Array(2).fill({ lead: lead.id, status: 'ready' }));
  expect(await (await leadOf(box, lead.id)).run('list_workers')).toMatch(/^try: ready.*^try-2: ready/ms);
  await box.json(['undo']);
  expect(repo.has('answer')).toBe(false);
});

test("a builtin worker has no more than its lead's autonomy, and its requests and activity reach the user", async () => {
  const waitForGo = 'until test -e go; do sleep 0.1; done';
  const { box } = await coderScene(
    [{ reasoning: 'hmm', calls: [write('a.txt', 'hello\n'), shell(waitForGo)] }, { text: 'finished' }],
    { config: 'autonomy: full\nagents: {bold: {use: builtin, args: [--autonomy, full]}}' },
  );
  const teams = collect(box, (ctx, listener) =>
    watchTeam(ctx, { cwd: box.repo.dir, conversation: 'c1' }, listener),
  );
  const lead = await leadOf(box, 'c1', { autonomy: 'ask' });
  const ann = await lead.start('ann', 'bold');
  const activity = collect(box, (ctx, listener) => watchWorker(ctx, 'ann', listener));
  async function approve(request) {
    await expect
      .poll(() => teams.at(-1)?.requests, SLOWLY)
      .toMatchObject([{ worker: 'ann', isAnswerable: true, ...request }]);
    expect(await lead.run('wait_for_workers', { timeout_seconds: 0 })).toContain('it asks the user');
    await expect(lead.run('message_worker', { name: 'ann', message: 'y' })).rejects.toThrow(
      'nothing was sent',
    );
    await answerAgent(box.context(), {
      name: 'ann',
      request: teams.at(-1).requests[0].id,
      answer: 'approve',
    });
  }
  await approve({ patch: expect.stringContaining('+hello') });
  expect(teams.flatMap(({ requests }) => requests)[0].patch).toContain('+hello');
  await approve({ summary: waitForGo });
  await expect
    .poll(() => teams.at(-1).members, SLOWLY)
    .toMatchObject([{ status: 'running', step: expect.stringContaining('until test') }]);
  await expect.poll(() => activity.at(-1).items?.at(-1), SLOWLY).toMatchObject({ state: 'running' });
  ann.write({ go: '' });

  const items = [
    { text: 'a task' },
    { reasoning: 'hmm' },
    { patch: expect.stringContaining('+hello') },
    { state: 'done' },
    { text: 'finished' },
  ];
  await expect.poll(() => activity.at(-1), SLOWLY).toMatchObject({ items });
  await box.json(['stop', 'ann']);
  const stored = collect(box, (ctx, listener) => watchWorker(ctx, 'ann', listener));
  await expect.poll(() => stored, SLOWLY).toMatchObject([{ type: 'conversation', items }]);
  expect(await lead.run('read_worker', { name: 'ann', what: 'log' })).toMatch(/\[assistant\]\nfinished$/);
});

test('a worker starts no agent, even from the checkout and without its mark', async () => {
  const box = sandbox({ config: 'agents: {nester: {command: [nester]}}' });
  box.program(
    'nester',
    `cd "$MUSTER_CHECKOUT"; env -u MUSTER_AGENT_ID node '${CLI}' prompt --agents idle more; exit $?`,
  );
  const lead = await leadOf(box);
  await lead.start('ann', 'nester');
  expect(await lead.run('wait_for_workers')).toBe('ann: exited (2)');
  expect(await lead.run('read_worker', { name: 'ann', what: 'log' })).toContain('ann is a worker');
  expect(await box.json(['ls'])).toHaveLength(1);
});
