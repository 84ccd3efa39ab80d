/** The tools that act on a page as a user would: click, type, press and select. */
import * as z from 'zod';
import { MusterError } from '../../../base/error.ts';
import { MAX_TEXT_BYTES } from '../../../base/limits.ts';
import { defineTool, type PreparedCall, type Tool } from '../tool.ts';
import { isLoopback } from './addresses.ts';
import type { LazyBrowser } from './lazy-browser.ts';
import { PASSWORD_FIELDS } from './secrets.ts';
import type { Tab } from './tab.ts';
import { findOne, hasTarget, nameOf, TARGET } from './target.ts';

const MAX_KEY_CHARS = 50;

const ACTING = {
  ...TARGET,
  accept_dialog: z.boolean().nullish().describe('Say yes to a confirm dialog'),
};

const remoteHostNames = (tab: Tab) => tab.hostNames().filter((hostName) => !isLoopback(hostName));

type PageAction = {
  title: string;
  acceptsDialogs: boolean | null | undefined;
  work(tab: Tab): Promise<unknown>;
};

/**
 * Permission to open a local dev server covers using it. Acting on another machine's site needs a permission of its
 * own.
 */
function prepareAction(
  { tab }: LazyBrowser,
  signal: AbortSignal,
  { title, acceptsDialogs, work }: PageAction,
): PreparedCall {
  const remote = remoteHostNames(tab);
  return {
    title: remote.length > 0 ? `${title} at ${remote.join(', ')}` : title,
    ...(remote.length > 0 && { action: { type: 'tool', name: 'browser' } }),
    run: () =>
      tab.act(
        signal,
        async () => {
          const other = remoteHostNames(tab).find((hostName) => !remote.includes(hostName));
          if (other) throw new MusterError('failed', `The page has moved to ${other}, so nothing was done.`);
          await work(tab);
        },
        acceptsDialogs ?? false,
      ),
  };
}

export function actingTools(browser: LazyBrowser): Tool[] {
  const click = defineTool({
    name: 'browser_click',
    kind: 'other',
    description: 'Click an element.',
    input: z.object(ACTING),
    prepare: (input, { signal }) =>
      prepareAction(browser, signal, {
        title: `click ${nameOf(input)}`,
        acceptsDialogs: input.accept_dialog,
        // The click doesn't wait for navigation, because a slow page would then make the click itself time out.
        work: async (tab) => (await findOne(tab, input)).click({ signal, noWaitAfter: true }),
      }),
  });
  const type = defineTool({
    name: 'browser_type',
    kind: 'other',
    description: 'Replace what a field holds.',
    input: z.object({
      ...ACTING,
      value: z.string().max(MAX_TEXT_BYTES),
      submit: z.boolean().nullish().describe('Then press Enter'),
    }),
    prepare: (input, { signal }) =>
      prepareAction(browser, signal, {
        // The title leaves out the value, which may be a password.
        title: `type into ${nameOf(input)}`,
        acceptsDialogs: input.accept_dialog,
        async work(tab) {
          const field = await findOne(tab, input, true);
          const isPassword = await field.evaluate(
            (element: Element & { control?: Element | null }, kinds) =>
              (element.control ?? element).matches(kinds),
            PASSWORD_FIELDS,
          );
          if (isPassword) tab.secrets.addPassword(input.value);
          await field.fill(input.value, { signal });
          if (input.submit) await tab.page.keyboard.press('Enter');
        },
      }),
  });
  const press = defineTool({
    name: 'browser_press',
    kind: 'other',
    description: 'Press a key, in the given element or where the focus is.',
    input: z.object({
      ...ACTING,
      key: z.string().min(1).max(MAX_KEY_CHARS).describe('Such as Enter, Escape, PageDown or Control+a'),
    }),
    prepare: (input, { signal }) =>
      prepareAction(browser, signal, {
        // Single characters are left out of the title, because together they could spell a password.
        title: `press ${input.key.length > 1 ? input.key : 'a key'}`,
        acceptsDialogs: input.accept_dialog,
        async work(tab) {
          if (hasTarget(input)) await (await findOne(tab, input)).focus({ signal });
          await tab.page.keyboard.press(input.key);
        },
      }),
  });
  const select = defineTool({
    name: 'browser_select',
    kind: 'other',
    description: 'Choose options of a <select>.',
    input: z.object({ ...ACTING, options: z.array(z.string()).describe('Their labels or values') }),
    prepare: (input, { signal }) =>
      prepareAction(browser, signal, {
        title: `select in ${nameOf(input)}`,
        acceptsDialogs: input.accept_dialog,
        work: async (tab) => (await findOne(tab, input, true)).selectOption(input.options, { signal }),
      }),
  });
  return [click, type, press, select];
}
