import fs from 'node:fs';
import { expect, test } from 'vitest';
import which from 'which';
import { endProcesses } from '../../src/base/processes.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { startReplay } from '../support/codex-replay.ts';
import { open, openAt } from '../support/fleet-page.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { screenOf } from '../support/stubs.ts';
import { syncScene } from '../support/sync.ts';
import { startWeb } from '../support/web.ts';

const MARKUP = '<img src=x onerror=alert(1)> $(touch owned)';
/** The keys of Codex's "Yes, proceed" and "No, and tell Codex". */
const [YES, NO] = ['1', '3'];

const namesIn = async (box) => (await listAgents(box.context(), { all: true })).map(({ name }) => name);

test('agents are started, sent to, landed, killed and brought back', async (context) => {
  const box = sandbox({
    config: 'defaultAgents: idle\ncheck: test ! -e broken || { echo it is broken; exit 1; }\n',
  });
  const blog = box.newRepository('blog');
  const { page, errors, dialog, button, toasts, item, shows, confirm, fitsPhone } = await open(context, box, {
    roots: [box.root],
  });

  await page.getByText('No agents yet').waitFor();
  await button('Start agents').click();
  await dialog.getByLabel('Repository').selectOption({ label: 'shop' });
  await dialog.getByLabel('Prompt').fill(MARKUP);
  await dialog.getByLabel('idle').fill('2');
  expect(await dialog.getByLabel('Run on').count()).toBe(0);
  await dialog.getByText('More options').click();
  await dialog.getByLabel('Other programs').fill('no-such-program');
  await button('Start 2 idle and 1 no-such-program', dialog).click();
  await shows(dialog.getByRole('alert'), /Can't find the program no-such-program.*Hint/s);
  await page.reload();
  await button('Start agents').click();
  expect(await dialog.getByLabel('Prompt').inputValue()).toBe(MARKUP);
  await dialog.getByLabel('Other programs').fill('');
  await confirm('Start 2 idle');
  const started = await listAgents(box.context(), {});
  expect(started).toMatchObject([{ prompt: MARKUP }, { prompt: MARKUP }]);
  const [ann, bob] = started;
  await shows(item(ann.name), MARKUP);
  await item(ann.name).getByLabel('Its cost is not known').waitFor();
  await fitsPhone();

  // By keyboard, in another repository, while the fleet changes under the dialog.

  const cat = await box.start('cat', { agents: 'echoer' }, { cwd: blog.dir });
  await item('cat').waitFor();
  await page.getByRole('heading', { name: 'Fleet' }).click();
  await page.keyboard.type('jshello ');
  box.at(ann.worktree).write({ 'a.txt': 'one\ntwo\n', broken: '' });
  await shows(item(ann.name), '+2');
  await page.keyboard.type('there');
  await page.keyboard.press('Control+Enter');
  await expect.poll(() => screenOf(box, cat)).toContain('hello there');
  await dialog.waitFor({ state: 'detached' });
  await page.keyboard.type('/blog');
  await item(ann.name).waitFor({ state: 'detached' });
  await page.getByLabel('Filter').fill('');

  await button(`Checkpoint ${ann.name}`).click();
  await dialog.getByLabel('Commit message').fill('Add a');
  await button('Land', dialog).click();
  await shows(dialog.getByRole('alert'), 'it is broken');
  expect(box.repo.has('a.txt')).toBe(false);
  box.at(ann.worktree).write({ broken: null });
  await confirm('Land');
  expect(box.repo.git('log', '-1', '--format=%s')).toBe('Add a');

  // The undo is of the checkpoint that it shows, though a kill has come since.
  await button('Undo', toasts).click();
  await killAgents(box.context(), { names: [bob.name] });
  await confirm('Undo');
  expect([box.repo.has('a.txt'), await namesIn(box)]).toEqual([false, [ann.name, 'cat']]);

  // A kill that is refused comes as a result, not as an error.
  box.repo.git('worktree', 'lock', ann.worktree);
  await button(`Kill ${ann.name}`).click();
  await button('Kill', dialog).click();
  await shows(dialog.getByRole('alert'), 'its worktree is locked');
  expect(await toasts.innerText()).not.toContain('Killed');
  box.repo.git('worktree', 'unlock', ann.worktree);
  await confirm('Kill');
  await item(ann.name).waitFor({ state: 'detached' });

  const [kill] = await listHistory(box.context());
  await button('History').click();
  await button(`Undo kill ${kill.id}`).click();
  await confirm('Undo');
  await shows(item(ann.name), /stopped.*\+2/s);
  await button(`Resume ${ann.name}`).click();
  await button(`Stop ${ann.name}`).click();
  await shows(toasts, `Stopped ${ann.name}`);
  expect(box.sessions()).toEqual([cat.session]);
  expect(errors).toEqual([]);
});

test('a start that partly fails says who did not start, and keeps the prompt', async (context) => {
  const box = sandbox({ config: 'defaultAgents: idle:2\n' });
  const tmux = which.sync('tmux');
  box.program(
    'tmux',
    `case "$*" in *new-session*) mkdir "$HOME/once" 2>/dev/null && echo no more ptys >&2 && exit 1; esac
     exec ${tmux} "$@"`,
  );
  const { dialog, button, toasts, order, shows, confirm } = await open(context, box);
  await button('Start agents').click();
  await dialog.getByLabel('Prompt').fill('a task');
  await confirm('Start 2 idle');
  const [name, ...others] = await namesIn(box);
  expect(others).toEqual([]);
  await shows(toasts, new RegExp(`Started ${name}\\..*did not start.*no more ptys`, 's'));
  await expect.poll(order).toEqual([name]);
  await button('Start agents').click();
  expect(await dialog.getByLabel('Prompt').inputValue()).toBe('a task');
});

test('agents start on the host that is chosen, and are watched there until it goes down', async (context) => {
  const box = sandbox({ config: 'defaultAgents: echoer\n' });
  // The host is another home and tmux server in the sandbox.
  writeFiles(box.root, { 'far/.keep': '' });
  box.program(
    'ssh',
    `test -e "$SANDBOX/down" && echo No route to host >&2 && exit 255
     while [ "$1" != -- ]; do shift; done; shift 2
     export HOME="$SANDBOX/far" TMUX_TMPDIR="$SANDBOX/far"; cd; exec sh -c "$*"`,
  );
  writeFiles(box.home, { '.config/muster/config.yaml': 'hosts: {far: {ssh: far.test}}' });
  const web = await box.json(['web', '--background', '--port=0']);
  const { page, errors, dialog, button, item, shows, confirm } = await openAt(context, web);
  await button('Start agents').click();
  await dialog.getByLabel('Run on').selectOption('far');
  await dialog.getByLabel('Prompt').fill('a task');
  await confirm('Start 1 echoer on far');
  const [agent] = await box.json(['ls']);
  expect([agent.host, box.sessions()]).toEqual(['far', []]);
  await shows(item(agent.name), 'on far');

  await page.getByRole('link', { name: agent.name }).click();
  await button('Type').click();
  await page.keyboard.type('from afar');
  await shows(page.locator('.terminal-screen'), 'from afar');
  writeFiles(agent.worktree, { 'a.txt': 'written there\n' });
  await page.getByRole('link', { name: 'Diff' }).click();
  await page.getByText('written there').waitFor();

  writeFiles(box.root, { down: '' });
  await endProcesses((table) => table.filter((entry) => entry.variable('HOME') === `${box.root}/far`));
  await page.getByRole('link', { name: 'Back to the fleet' }).click();
  await shows(item(agent.name), "far doesn't answer: No route to host");
  expect(errors).toEqual([]);
});

test('an answer goes to the request that was shown, and an old view says that it is old', async (context) => {
  const box = sandbox();
  const [ann, bob] = [await startReplay(box, 'ann'), await startReplay(box, 'bob')];
  await ann.show('idle');
  await bob.show('idle');
  const { web, page, errors, button, toasts, item, order, shows } = await open(context, box);
  await expect.poll(order).toEqual(['ann', 'bob']);

  // In the instant that the rows change places, a click on either reaches no button.
  await item('bob').getByRole('link').first().focus();
  const reached = await page.evaluateHandle(() => ({
    promise: new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector('fieldset')) return;
        observer.disconnect();
        const isReached = (each) => {
          const { x, y, width, height } = each.getBoundingClientRect();
          return each.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        };
        resolve(
          [...document.querySelectorAll('li button')]
            .filter((each) => !each.closest('[aria-label=bob]') || each.closest('fieldset'))
            .map(isReached),
        );
      });
      observer.observe(document.body, { childList: true, subtree: true });
    }),
  }));
  await bob.show('command', 'touch a');
  expect(await reached.evaluate(({ promise }) => promise)).toEqual(Array(6).fill(false));
  expect(await order()).toEqual(['bob', 'ann']);
  expect(await page.locator(':focus').innerText()).toBe('bob');
  await expect.poll(() => page.title()).toBe('(1) muster');

  // The request is replaced while the answer is on its way.
  await page.route('**/api/answer', (route) => bob.show('command', 'rm b').then(() => route.continue()), {
    times: 1,
  });
  await button('Approve', item('bob')).click();
  await shows(toasts, /no longer open.*rm b/);
  expect(bob.keys()).toBe('');

  await ann.show('command', 'touch c');
  await shows(item('ann'), 'touch c');
  await shows(item('bob'), 'rm b');
  await button('Deny', item('bob')).click();
  await shows(toasts, "Denied bob's request");
  await button('Approve', item('ann')).click();
  await shows(toasts, "Approved ann's request");
  expect([ann.keys(), bob.keys()]).toEqual([YES, NO]);
  await ann.show('question');
  await item('ann').getByRole('link', { name: 'Answer in its terminal' }).waitFor();
  expect(await button('Approve').count()).toBe(0);
  await button('Red', item('ann')).click();
  await shows(toasts, "Answered ann's question");
  expect(ann.keys()).toBe(`${YES}\r`);

  const state = fs.readFileSync(box.paths.state);
  fs.writeFileSync(box.paths.state, '{');
  await page.getByText("The fleet can't be read").waitFor();
  fs.writeFileSync(box.paths.state, state);
  await page.getByText("The fleet can't be read").waitFor({ state: 'detached' });

  await web.close();
  await page.getByText('what you see is old').waitFor();
  expect(await order()).toEqual(['ann', 'bob']);
  await startWeb(box, { port: web.port, token: 'another-token' });
  await shows(page.getByRole('main'), /needs its token.*muster web status/s);
  await page.goto(`${web.origin}/#token=another-token`);
  await item('ann').waitFor();
  expect(errors).toEqual([]);
});

test('a batch is ranked, picked from and put back, and conflicts are forecast', async (context) => {
  const box = sandbox({
    files: { 'price.txt': '1\n', 'price.test.js': 'one\ntwo\n' },
    config: 'check: grep -qx 2 price.txt || { echo wrong price; exit 1; }\n',
  });
  const { page, errors, dialog, button, go, item, order, shows, confirm, fitsPhone } = await open(
    context,
    box,
  );
  await go('Compare');
  await page.getByText('Nothing to compare yet').waitFor();

  await box.start(undefined, { agents: 'true:3' });
  await waitForAgents(box.context(), { until: ['exited'] });
  const [wrong, cheat, right] = await listAgents(box.context(), {});
  box.at(wrong.worktree).write({ 'price.txt': '3\n' });
  box.at(cheat.worktree).write({ 'price.txt': '2\n', 'price.test.js': null });
  box.at(right.worktree).write({ 'price.txt': '2\n' });
  (await box.start('other')).write({ 'price.txt': '4\n' });
  (await box.start('apart')).write({ 'apart.txt': 'x\n' });
  for (const { name } of [wrong, cheat, right]) await shows(item(name), /\+1.*price\.txt/s);

  // A check that anything passes shows nothing, so the page recommends no attempt.
  const command = page.getByLabel('Check command');
  await command.fill('true');
  await button('Check and rank').click();
  await page.getByText(/Verdict: undecided\..* is first, but no test shows/).waitFor();
  expect(await page.locator('.attempt.first').count()).toBe(0);
  await button(`Pick ${wrong.name}`).click();
  await shows(dialog, 'The verdict is undecided');
  await confirm('Cancel');

  await command.fill('');
  await button('Check and rank').click();
  await page.getByText(`Verdict: proven. ${right.name} is first: it passes check`).waitFor();
  expect(await page.locator('.attempt.first').getAttribute('aria-label')).toBe(right.name);
  expect(await order()).toEqual([right.name, cheat.name, wrong.name]);
  await shows(item(cheat.name).locator('.finding'), 'price.test.js');
  await fitsPhone();
  await go('Checks');
  await shows(item(wrong.name), /failed.*wrong price/s);
  box.at(wrong.worktree).write({ 'more.txt': 'x\n' });
  await page.getByText(`no longer holds: ${wrong.name} has different work now`).waitFor();
  expect(await item(wrong.name).innerText()).not.toContain('failed');
  await shows(item(right.name), 'passed');

  await go('Conflicts');
  const cellsOf = (name) =>
    page
      .getByRole('row')
      .filter({ has: page.getByRole('rowheader', { name, exact: true }) })
      .locator('td [aria-hidden]')
      .allInnerTexts();
  await expect.poll(() => cellsOf('other')).toEqual(['✓', '1', '1', '1', '✓']);
  expect(await cellsOf(wrong.name)).toEqual(['✓', '–', '–', '1', '✓']);
  await fitsPhone();
  await go('Attempts');

  // A pick that is refused comes as a result, not as an error.
  await button(`Pick ${wrong.name}`).click();
  await button('Pick', dialog).click();
  await shows(dialog.getByRole('alert'), 'wrong price');
  await confirm('Cancel');
  expect([box.repo.read('price.txt'), (await namesIn(box)).length]).toEqual(['1\n', 5]);

  await button(`Pick ${right.name}`).click();
  await confirm('Pick');
  expect([box.repo.read('price.txt'), await namesIn(box)]).toEqual(['2\n', [right.name, 'other', 'apart']]);
  await go('Conflicts');

  await page.getByText('other and the branch main').waitFor();
  await page.goBack();
  await page.reload();
  await button('Undo the pick').click();
  await confirm('Undo');
  await expect.poll(order).toHaveLength(3);
  await button('Undo the pick').waitFor({ state: 'detached' });
  expect([box.repo.read('price.txt'), box.at(wrong.worktree).read('price.txt')]).toEqual(['1\n', '3\n']);
  expect(errors).toEqual([]);
});

test('an agent that falls behind is synced, and that is undone', async (context) => {
  const { box, repo, start } = syncScene();
  const sarah = await start('sarah');
  const { errors, button, toasts, item, shows, confirm, fitsPhone } = await open(context, box);
  await item('sarah').waitFor();
  repo.commit({ 'main.txt': 'm\n' });
  await button('Sync sarah, 1 behind').waitFor();
  await fitsPhone();
  await button('Sync sarah, 1 behind').click();
  await confirm('Sync');
  await shows(toasts, 'Synced sarah with main by fast-forward: gained 1 commit.');
  expect(sarah.has('main.txt')).toBe(true);
  await button('Undo', toasts).click();
  await confirm('Undo');
  await shows(toasts, 'Taken back: the sync of sarah.');
  expect([sarah.has('main.txt'), errors]).toEqual([false, []]);
});
