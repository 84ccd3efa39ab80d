import { expect, test } from 'vitest';
import { backlogSandbox } from '../support/backlog.ts';
import { gate, open } from '../support/stubs.ts';
import { openPage, startWeb } from '../support/web.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

test('a backlog is followed as it runs, and its tasks are retried and cancelled', async (context) => {
  const { box, run, subjects } = backlogSandbox();
  const { page, errors } = await openPage(context, await startWeb(box));
  const item = (id) => page.getByRole('listitem', { name: id, exact: true });
  const button = (name, within) => within.getByRole('button', { name, exact: true });
  const shows = (locator, text) => expect.poll(() => locator.innerText(), { timeout: 60_000 }).toMatch(text);
  const dialog = page.getByRole('dialog');
  async function act(id, action, confirmation) {
    await button(action, item(id)).click();
    await button(confirmation, dialog).click();
    await dialog.waitFor({ state: 'detached' });
  }

  await page.getByRole('link', { name: 'Tasks' }).click();
  await shows(page.locator('main'), 'No tasks yet');
  await run({
    tables: `${gate('tables')}; echo a > a`,
    routes: { after: ['tables'], script: 'test -e "$SANDBOX/routes.open" || exit 1; echo b > b' },
    page: { after: ['tables', 'routes'], title: MARKUP },
  });
  await shows(item('t1'), 'working');
  await shows(item('t3'), /blocked[\s\S]*<img src=x/);
  await button('t1, working', item('t3')).click();
  expect(await page.locator(':focus').getAttribute('aria-label')).toBe('t1');

  open(box, 'tables');
  await shows(item('t2'), /^t2\s+failed/);
  await button('t1, landed', item('t3')).waitFor();
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.locator('html, main').evaluateAll((all) => all.map((each) => each.scrollWidth))).toEqual([
    390, 390,
  ]);

  await act('t3', 'Cancel', 'Give the task up');
  open(box, 'routes');
  await act('t2', 'Retry', 'Retry');
  await shows(page.getByRole('region', { name: 'plan.md' }), '2 landed · 1 cancelled');
  expect(subjects()).toEqual(['job tables', 'job routes']);
  expect(errors).toEqual([]);
});
