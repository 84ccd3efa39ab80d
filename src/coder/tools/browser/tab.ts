import type { Browser, BrowserContext, Page } from 'playwright-core';
import { MusterError } from '../../../base/error.ts';
import { untilAborted } from '../../base/abort.ts';
import { clip, head, oneLine } from '../bounds.ts';
import type { ToolContext, ToolResult } from '../tool.ts';
import { handlesMoney, hostNameOf } from './addresses.ts';
import { withDeadline } from './deadline.ts';
import { explain } from './failure.ts';
import { launch } from './launch.ts';
import { guardNavigation } from './navigation-guard.ts';
import { Refs, treeSchema } from './outline.ts';
import { PageEvents } from './page-events.ts';
import { Secrets } from './secrets.ts';

const VIEWPORT = { width: 1280, height: 800 };
const ACTION_MS = 5000;
const LOAD_MS = 30_000;
const READ_MS = 10_000;
const READ_ATTEMPTS = 3;
const MAX_HEADING_CHARS = 500;
/** A turn has many actions, so an action's result shows less of the page than a call that asks to read it. */
const ACTION_CHARS = 12_000;
const READING_CHARS = 36_000;

function excerpt(text: string, offset: number, most: number, tool: string): string {
  const shown = head(text.slice(offset), most);
  const end = offset + shown.length;
  if (end < text.length)
    return `${shown}\n[${text.length - end} more characters cut; go on with ${tool}, offset ${end}]`;
  return shown || (text ? `[there are only ${text.length} characters]` : '[empty]');
}

/** A browser with its one page. Every description of the page comes from this class, with its secrets hidden. */
export class Tab {
  readonly refs = new Refs();
  readonly secrets = new Secrets();
  readonly events: PageEvents;
  private readonly permitted = new Set<string>();

  private constructor(
    readonly browser: Browser,
    private readonly profile: BrowserContext,
    public page: Page,
  ) {
    this.events = new PageEvents(profile);
    this.events.watch(page);
  }

  static async start(context: ToolContext): Promise<Tab> {
    const browser = await launch(context);
    try {
      // A new context keeps its profile in memory, and has none of the user's cookies or history.
      const profile = await browser.newContext({ acceptDownloads: false, viewport: VIEWPORT });
      profile.setDefaultTimeout(ACTION_MS);
      profile.setDefaultNavigationTimeout(LOAD_MS);
      const tab = new Tab(browser, profile, await profile.newPage());
      await guardNavigation(browser, profile, context, { permitted: tab.permitted, note: tab.events.note });
      return tab;
    } catch (error) {
      await browser.close();
      throw error;
    }
  }

  /** The host names of the page and of its frames. */
  hostNames(): string[] {
    return [...new Set(this.page.frames().flatMap((frame) => hostNameOf(frame.url()) ?? []))];
  }

  answers(signal: AbortSignal): Promise<boolean> {
    return withDeadline(this.secrets.learn(this.page), signal, ACTION_MS).then(
      () => !this.page.isClosed(),
      () => false,
    );
  }

  async open(url: URL, signal: AbortSignal): Promise<ToolResult> {
    // A page that crashed, hangs or was closed is replaced. Its cookies stay.
    if (!(await this.answers(signal))) {
      signal.throwIfAborted();
      await this.page.close();
      this.page = await this.profile.newPage();
      this.events.watch(this.page);
      this.refs.forget();
    }
    this.permitted.add(url.hostname);
    return this.attempt(signal, async () => {
      const response = await this.page.goto(url.href, { waitUntil: 'domcontentloaded', signal });
      await this.events.waitUntilQuiet(signal);
      const text = await this.snapshot(signal, 0, ACTION_CHARS);
      return response ? `HTTP ${response.status()}\n${text}` : text;
    });
  }

  /** Does `work`, and returns a snapshot of the page afterwards. */
  act(signal: AbortSignal, work: () => Promise<unknown>, acceptsDialogs = false): Promise<ToolResult> {
    return this.attempt(signal, async () => {
      // Secrets are read first, because the action may clear a password field or turn it into plain text.
      await this.read(signal, async () => {});
      this.events.acceptsDialogs = acceptsDialogs;
      try {
        await untilAborted(work(), signal);
        await this.events.waitUntilQuiet(signal);
      } finally {
        this.events.acceptsDialogs = false;
      }
      return this.snapshot(signal, 0, ACTION_CHARS).catch((error) => {
        const { message, hint } = explain(error, this.secrets.hide);
        throw new MusterError('failed', `That was done, but its outcome can't be read. ${message}`, { hint });
      });
    });
  }

  /** Runs `work`. If it fails, the result has the error, a hint and a fresh snapshot with refs that are valid now. */
  async attempt(signal: AbortSignal, work: () => Promise<string>): Promise<ToolResult> {
    try {
      return { text: await work() };
    } catch (error) {
      signal.throwIfAborted();
      const isStuck = error instanceof MusterError && error.kind === 'timeout';
      const now = isStuck ? '' : await this.snapshot(signal, 0, ACTION_CHARS).catch(() => '');
      const { message, hint } = explain(error, this.secrets.hide);
      return { isError: true, text: [message, now, `hint: ${hint}`].filter(Boolean).join('\n') };
    }
  }

  async snapshot(signal: AbortSignal, offset: number, most = READING_CHARS): Promise<string> {
    const { title, found } = await this.read(signal, () =>
      this.page.ariaSnapshotJSON({ mode: 'ai', timeout: 0, signal }),
    );
    const outline = this.refs.outline(treeSchema.parse(found), this.secrets.hide);
    return this.report(title, excerpt(outline, offset, most, 'browser_snapshot'));
  }

  async extract(signal: AbortSignal, offset: number, take: () => Promise<string[]>): Promise<string> {
    const { title, found } = await this.read(signal, take);
    const text = found.map(this.secrets.hide).join('\n');
    return this.report(title, excerpt(text, offset, READING_CHARS, 'browser_extract'));
  }

  async heading(signal: AbortSignal): Promise<string> {
    return this.report((await this.read(signal, async () => {})).title);
  }

  /**
   * Reads something from the page, and then the secrets to hide in it. If the page navigates meanwhile, it tries again.
   */
  private async read<T>(signal: AbortSignal, take: () => Promise<T>): Promise<{ title: string; found: T }> {
    const once = async () => {
      const found = await take();
      // The title is read second, because `take` waits for a page that is loading and `title` doesn't.
      const title = await this.page.title();
      await this.secrets.learn(this.page);
      this.refuseForeign();
      return { title, found };
    };
    for (let attempt = 1; ; attempt++) {
      try {
        return await withDeadline(once(), signal, READ_MS);
      } catch (error) {
        const hasMoved = /context was destroyed|navigat/i.test(String(error));
        if (!hasMoved || attempt === READ_ATTEMPTS) throw error;
      }
    }
  }

  /** Throws if the page is at an address that was not permitted, which a user can type into a visible browser. */
  private refuseForeign(): void {
    const url = this.page.url();
    if (this.permitted.has(hostNameOf(url) ?? '') || /^(about:blank|chrome-error:|$)/.test(url)) return;
    throw new MusterError('failed', 'The page is at an address that was not opened.', {
      hint: 'use browser_open',
    });
  }

  private report(title: string, ...body: string[]): string {
    const { hide } = this.secrets;
    const shown = (text: string) => clip(oneLine(hide(text)), MAX_HEADING_CHARS);
    const money = this.hostNames().find(handlesMoney);
    return [
      `Page: ${shown(this.page.url())} ${JSON.stringify(shown(title))}`,
      ...(money
        ? [
            `Warning: ${money} looks like a banking or payment site. Don't sign in, pay or move money unless the user asked for exactly that.`,
          ]
        : []),
      ...this.events.take(hide),
      ...body,
    ].join('\n');
  }
}
