/** The tools that read a page. They need no permission beyond the one to open it. */
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { MusterError } from '../../../base/error.ts';
import { makePrivateDir, uniqueId } from '../../../base/files.ts';
import { poll } from '../../../base/poll.ts';
import { defineTool, type Tool, type ToolContext } from '../tool.ts';
import { withDeadline } from './deadline.ts';
import type { LazyBrowser } from './lazy-browser.ts';
import type { Tab } from './tab.ts';
import { findOne, hasTarget, matches, nameOf, noMatch, TARGET, type Target } from './target.ts';

const WAIT_SECONDS = 10;
const MAX_WAIT_SECONDS = 120;
const ANSWER_MS = 10_000;
const SCREENSHOT_MS = 10_000;

const offset = z.int().min(0).nullish().describe('Skip this many characters');

const subject = (target: Target) => (hasTarget(target) ? nameOf(target) : 'the page');

async function waitFor(tab: Tab, target: Target, isGone: boolean, seconds: number, signal: AbortSignal) {
  const countVisible = async () => (await matches(tab, target)).filter({ visible: true }).count();
  const isMet = async () => ((await withDeadline(countVisible(), signal, ANSWER_MS)) === 0) === isGone;
  if (await poll(isMet, { timeoutMs: seconds * 1000, signal })) return;
  throw new MusterError(
    'failed',
    `${nameOf(target)} did not ${isGone ? 'go' : 'appear'} within ${seconds} s.`,
    {
      hint: 'see what the page shows instead, or wait longer',
    },
  );
}

type PageElement = Element & { innerText?: string; value?: string };

/** This function is serialised and runs in the page, so it can use nothing else in this file. */
function contentsOf(
  found: PageElement | PageElement[],
  { html, attribute }: { html?: boolean | null; attribute?: string | null },
) {
  return [found].flat().map((element) => {
    if (attribute) return element.getAttribute(attribute) ?? '[no such attribute]';
    if (html) return element.outerHTML;
    if (element.matches('input, textarea, select')) return element.value;
    // biome-ignore lint/performance/useDomNodeTextContent: what a user sees is wanted, without scripts and styles
    return element.innerText ?? element.textContent;
  });
}

/** Saves an image in muster's data folder, with a .gitignore in case that folder is inside a repository. */
function saveScreenshot({ runtime, cwd }: ToolContext, image: Buffer): string {
  const folder = path.join(runtime.paths.project(cwd), 'screenshots');
  makePrivateDir(folder);
  fs.writeFileSync(path.join(folder, '.gitignore'), '*\n');
  const file = path.join(folder, `${uniqueId()}.png`);
  fs.writeFileSync(file, image, { mode: 0o600 });
  return file;
}

export function readingTools(browser: LazyBrowser): Tool[] {
  const snapshot = defineTool({
    name: 'browser_snapshot',
    kind: 'other',
    fitsPlan: true,
    description: "List the page's text, links and forms with refs, and new console errors.",
    input: z.object({ offset }),
    prepare(input, { signal }) {
      const { tab } = browser;
      return {
        title: 'look at the page',
        run: () => tab.attempt(signal, () => tab.snapshot(signal, input.offset ?? 0)),
      };
    },
  });
  const wait = defineTool({
    name: 'browser_wait',
    kind: 'other',
    fitsPlan: true,
    description: 'Wait for an element or text to appear. With none given, just wait.',
    input: z.object({
      ...TARGET,
      gone: z.boolean().nullish().describe('Wait for it to go'),
      seconds: z.number().positive().max(MAX_WAIT_SECONDS).nullish(),
    }),
    prepare(input, { signal }) {
      const { tab } = browser;
      const seconds = input.seconds ?? (hasTarget(input) ? WAIT_SECONDS : 1);
      const work = () =>
        hasTarget(input)
          ? waitFor(tab, input, input.gone ?? false, seconds, signal)
          : sleep(seconds * 1000, undefined, { signal });
      return {
        title: `wait for ${hasTarget(input) ? nameOf(input) : `${seconds} s`}`,
        run: () => tab.act(signal, work),
      };
    },
  });
  const extract = defineTool({
    name: 'browser_extract',
    kind: 'other',
    fitsPlan: true,
    description: 'Get the text of the page, or of every element that matches.',
    input: z.object({
      ...TARGET,
      html: z.boolean().nullish().describe('Get HTML instead'),
      attribute: z.string().min(1).nullish().describe('Get this attribute instead'),
      offset,
    }),
    prepare(input, { signal }) {
      const { tab } = browser;
      async function take(): Promise<string[]> {
        // Playwright's evaluateAll doesn't know refs.
        const found = input.ref
          ? await (await findOne(tab, input)).evaluate(contentsOf, input)
          : await (await matches(tab, input)).evaluateAll(contentsOf, input);
        if (found.length === 0 && hasTarget(input)) throw noMatch(input);
        return z.array(z.string()).parse(found);
      }
      return {
        title: `read ${subject(input)}`,
        run: () => tab.attempt(signal, () => tab.extract(signal, input.offset ?? 0, take)),
      };
    },
  });
  const screenshot = defineTool({
    name: 'browser_screenshot',
    kind: 'other',
    fitsPlan: true,
    description: 'Save a picture of the page or of an element for the user, and get its path.',
    input: z.object({ ...TARGET, full_page: z.boolean().nullish() }),
    prepare(input, context) {
      const { tab } = browser;
      const { signal } = context;
      const options = { signal, timeout: SCREENSHOT_MS };
      async function take(): Promise<string> {
        const image = hasTarget(input)
          ? await (await findOne(tab, input)).screenshot(options)
          : await tab.page.screenshot({ ...options, fullPage: input.full_page ?? false });
        return `${await tab.heading(signal)}\nSaved: ${saveScreenshot(context, image)}`;
      }
      return {
        title: `screenshot of ${subject(input)}`,
        run: () => tab.attempt(signal, () => withDeadline(take(), signal, 2 * SCREENSHOT_MS)),
      };
    },
  });
  return [snapshot, wait, extract, screenshot];
}
