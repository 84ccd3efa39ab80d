/** What the page shows must stop being shown when something that it depends on changes, whoever changes it. */
import { expect, test } from 'vitest';
import { compare } from '../../src/fleet/compare/compare.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { changePoolSettings } from '../../src/fleet/pool/spare-records.ts';
import { ensureService } from '../../src/fleet/service/ensure.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { trustProject } from '../../src/fleet/setup/trust.ts';
import { listTasks } from '../../src/fleet/tasks/manage.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { listBackgroundAuto } from '../../src/state/background-auto.ts';
import { controlsOf, open } from '../support/fleet-page.ts';
import { privateGitScene } from '../support/private-git.ts';
import { sandbox } from '../support/sandbox.ts';
import { holdPort } from '../support/stubs.ts';

const CHECK = 'check: for t in test/*.sh; do sh $t || exit 1; done\n';
const priceTest = (price) =>
  `test "$(cat price.txt)" = ${price} && echo it is ${price} || { echo it is not ${price}; exit 1; }\n`;

test('a ranking and a pick hold in every tab until the target, the checks or the history change', async (context) => {
  const box = sandbox({
    files: { 'price.txt': '1\n', 'test/any.sh': 'test -e price.txt\n' },
    config: `${CHECK}reviewer: {command: reviewer}\n`,
  });
  box.program('reviewer', `cat >/dev/null; echo '{"choice": "none", "reason": "Both forget the tax"}'`);
  box.program('sayer', 'echo All done here');
  await box.start('ann', { agents: 'sayer:3' });
  await waitForAgents(box.context(), { until: ['exited'] });
  const [ann, bob, cat] = await listAgents(box.context(), {});
  box.at(ann.worktree).write({ 'price.txt': '2\n', 'test/two.sh': priceTest(2) });
  box.at(bob.worktree).write({ 'price.txt': '2\n', 'more.txt': 'x\n' });
  box.at(cat.worktree).write({ 'price.txt': '3\n' });
  const { page, errors, dialog, button, go, item, shows, confirm, fitsPhone } = await open(context, box);
  const main = page.getByRole('main');
  await go('Compare');
  await shows(item(bob.name), 'It last said: All done here');
  const second = controlsOf(await page.context().newPage());
  await second.page.goto(page.url());

  await button('Check and rank').click();
  await shows(second.page.getByRole('main'), 'Verdict: proven. ann is first');
  await second.page.close();
  await page.reload();
  await shows(main, /Verdict: proven.*The reviewer finds none of .* right: Both forget the tax/s);
  async function logOf(name) {
    const row = page.getByRole('row').filter({ has: page.getByRole('rowheader', { name, exact: true }) });
    await row.getByRole('button').click();
    await row.getByRole('button', { expanded: true }).waitFor();
    return [await row.getByRole('button').innerText(), await page.getByRole('log').innerText()];
  }
  expect(await logOf('main')).toEqual(['fail', 'it is not 2']);
  expect(await logOf(ann.name)).toEqual(['pass', 'it is 2']);
  expect(await logOf(bob.name)).toEqual(['pass', 'it is 2']);
  expect(await logOf(cat.name)).toEqual(['fail', 'it is not 2']);
  await fitsPhone();

  async function endsTheRanking(change, why) {
    change();
    await shows(main, `no longer holds: ${why}`);
    expect(await main.innerText()).not.toMatch(/is first|passed/);
    box.repo.git('reset', '--hard', tip);
    await shows(main, 'Verdict: proven');
  }
  const tip = box.repo.git('rev-parse', 'HEAD');
  await endsTheRanking(() => box.repo.commit({ 'price.txt': '9\n' }), 'main has moved');
  await endsTheRanking(() => box.repo.write({ 'muster.yaml': 'check: "false"\n' }), 'the checks or their');

  for (const takeBack of [() => undo(box.context(), {}), () => box.repo.git('reset', '--hard', tip)]) {
    await button('Pick ann').click();
    await shows(dialog, 'lands on main');
    await dialog.getByLabel(/^Kill/).uncheck();
    await confirm('Pick');
    await shows(main, "Picked: ann's work on main");
    await takeBack();
    await expect.poll(() => main.innerText()).not.toContain('Picked');
  }
  expect(errors).toEqual([]);
});

test('checks, flags and conflicts follow the work and the target', async (context) => {
  const box = sandbox({
    files: { 'price.txt': '1\n', 'a.txt': 'a\n', 'test/one.sh': priceTest(1), 'test/any.sh': 'true\n' },
    config: CHECK,
  });
  const ann = await box.start('ann', { agents: 'true' });
  ann.write({ 'price.txt': '2\n', 'test/one.sh': null });
  const { web, page, errors, dialog, button, go, shows, confirm } = await open(context, box);
  const main = page.getByRole('main');
  await page.goto(`${web.origin}/#/agent/${ann.id}/checks`);
  await button('Run the checks').click();
  await shows(main, 'passed');
  await page.reload();
  await shows(main, /ann deletes test\/one\.sh.*passed/s);

  box.repo.commit({ 'test/not-two.sh': '! grep -qx 2 price.txt\n' });
  await shows(main, 'no longer holds: main has moved');
  expect(await main.innerText()).not.toContain('passed');
  await compare(box.context(), { names: ['ann'] });
  await shows(main, 'failed (1)');
  box.repo.git('reset', '--hard', 'HEAD~');
  await shows(main, 'passed');
  box.repo.write({ 'muster.yaml': 'check: "false"\n' });
  await shows(main, 'no longer holds: the checks or their setup have changed');
  box.repo.write({ 'muster.yaml': CHECK });

  // Nothing has been ranked. The first flag shows in the lines, and the second only once the checks have run.
  await go('Compare');
  await button('Pick ann').click();
  await shows(dialog, 'ann deletes test/one.sh');
  ann.write({ 'test/one.sh': priceTest(2) });
  await expect.poll(() => dialog.innerText()).not.toContain('deletes');
  await button('Pick', dialog).click();
  await shows(
    dialog.getByRole('alert'),
    /ann edits test\/one\.sh, and fails the original.*Nothing was landed/,
  );
  expect(box.repo.read('price.txt')).toBe('1\n');
  await confirm('Pick');
  expect(box.repo.read('price.txt')).toBe('2\n');

  const bob = await box.start('bob', { agents: 'true' });
  box.repo.commit({ 'price.txt': '5\n', 'a.txt': 'mine\n' });
  bob.write({ 'price.txt': '7\n' });
  await go('Conflicts');
  await shows(main, 'bob and the branch main, in price.txt');
  bob.write({ 'price.txt': '2\n', 'a.txt': 'theirs\n' });
  await shows(main, 'bob and the branch main, in a.txt');
  expect(errors).toEqual([]);
});

test('dialogs and notices give enough to decide, and do what the commands do', async (context) => {
  const box = sandbox({
    files: { 'plan.md': '- [ ] Tidy up\n' },
    config: 'defaultAgents: idle\ndevCommand: exec idle\nportRange: 24410-24490\n',
    env: { MUSTER_TRUST: '' },
  });
  await trustProject(box.context(), {});
  const long = `${'word '.repeat(500)}THE END`;
  const ann = await box.start('ann', { prompt: long });
  await box.start('bad', { agents: 'false' });
  ensureService(box.context());
  changePoolSettings(box.context(), `${box.repo.dir}/.git`, { error: 'The disk is full.' });
  const outside = { cwd: box.newRepository('blog').dir };
  await box.start('far', {}, outside);
  await killAgents(box.context(outside), { names: ['far'] });
  const { web, page, errors, dialog, button, go, item, order, shows, confirm, toasts } = await open(
    context,
    box,
  );
  const main = page.getByRole('main');

  await page.getByText("Can't refill the pool of shop: The disk is full.").waitFor();
  await page.getByLabel('Filter').fill('failed');
  await expect.poll(order).toEqual(['bad']);
  await page.getByLabel('Filter').fill('');

  // Outside the roots, a repository with no agent left offers its history and nothing else.
  expect((await web.post('start', { ...outside, input: { prompt: 'x', agents: 'idle' } })).status).toBe(400);
  await button('History').click();
  await dialog.getByLabel('Repository').selectOption({ label: 'blog' });
  await dialog.getByRole('button', { name: /^Undo kill/ }).click();
  await confirm('Undo');
  await item('far').waitFor();

  await button('Auto: off').click();
  await dialog.getByLabel('Repository').selectOption({ label: 'shop' });
  await dialog.getByLabel('Strict').check();
  await confirm('Apply');
  expect(listBackgroundAuto(box.paths)).toMatchObject([{ checkout: box.repo.dir, strict: true }]);
  await button('Auto: on').click();
  await dialog.getByRole('radio', { name: /^Off/ }).check();
  await confirm('Apply');
  await button('Auto: off').waitFor();

  await go('ann');
  expect(await page.locator('.agent-task summary').textContent()).toMatch(/word ?…$/);
  await page.locator('.agent-task summary').click();
  await shows(main, 'THE END');

  await go('App');
  await stopAgents(box.context(), { names: ['ann'] });
  await holdPort(ann.port, '127.0.0.1');
  await page.reload();
  await shows(main, 'The dev server is not running');
  expect(await listAgents(box.context(), {})).toMatchObject([{ dev: 'down' }, {}]);

  // Back closes a dialog. After one was closed in another way, Back leaves the view at once.
  const address = page.url();
  await button('Checkpoint').click();
  await shows(dialog, 'lands on main');
  box.repo.git('switch', '-c', 'release');
  await shows(dialog, 'lands on release');
  await page.goBack();
  await dialog.waitFor({ state: 'detached' });
  expect(page.url()).toBe(address);
  await button('Fork').click();
  await confirm('Fork');
  await shows(toasts, "Forked ann's work");
  await page.goBack();
  await expect.poll(() => page.url()).toMatch(new RegExp(`${ann.id}$`));

  // Only the settings that were shown are trusted.
  const config = (command) => box.repo.write({ 'muster.yaml': `defaultAgents: idle\ncheck: ${command}\n` });
  const isTrusted = async () => (await trustProject(box.context(), { dryRun: true })).trusted;
  config('make test');
  await button('Read them').click();
  await shows(main, '+ make test');
  await page.route(
    '**/api/trust',
    (route) => Promise.resolve(config('make harm')).then(() => route.continue()),
    {
      times: 1,
    },
  );
  const refused = page.waitForResponse('**/api/trust');
  await button('Trust these settings').click();
  expect([(await refused).status(), await isTrusted()]).toEqual([409, false]);
  await button('Read them').click();
  await shows(main, '+ make harm');
  await button('Trust these settings').click();
  await expect.poll(() => main.innerText()).not.toContain('until you trust them');
  expect(await isTrusted()).toBe(true);

  await go('Tasks');
  await button('Run a plan').click();
  await dialog.getByLabel('Plan', { exact: true }).fill('plan.md');
  await confirm('Run');
  await shows(item('t1'), 'Tidy up');
  await web.post('start', { input: { tasks: [{ prompt: 'Tidy up' }] } });
  await shows(item('t2'), 'Tidy up');
  expect(await listTasks(box.context())).toHaveLength(2);
  expect(errors).toEqual([]);
});

test('an agent is started in a sandbox, and is marked so', async (context) => {
  const { box } = privateGitScene(context, { config: 'defaultAgents: once\n' });
  await box.start('ann');
  const { dialog, button, item, shows, confirm } = await open(context, box);
  await button('Start agents').click();
  await dialog.getByLabel('Prompt').fill('a task');
  await dialog.getByLabel('Sandbox').selectOption('Run in a sandbox');
  await confirm('Start 1 once');
  const [, started] = await listAgents(box.context(), {});
  expect(started.sandboxed).toBe(true);
  await shows(item(started.name), 'sandbox');
  expect(await item('ann').innerText()).not.toContain('sandbox');
});
