import { MusterError } from '../../../base/error.ts';
import { untilAborted } from '../../base/abort.ts';
import type { ToolContext } from '../tool.ts';
import type { Tab } from './tab.ts';

/** A conversation's browser, which starts with the first `browser_open`. */
export class LazyBrowser {
  private starting: Promise<Tab> | undefined;
  private started: Tab | undefined;

  get running(): Tab | undefined {
    return this.started?.browser.isConnected() ? this.started : undefined;
  }

  get tab(): Tab {
    if (this.running) return this.running;
    throw new MusterError('usage', 'No page is open.', { hint: 'use browser_open' });
  }

  /** If a turn is cancelled while the browser starts, the next call takes over that start, or `close` ends it. */
  async start(context: ToolContext): Promise<Tab> {
    if (this.running) return this.running;
    this.starting ??= import('./tab.ts')
      .then(async ({ Tab }) => {
        this.started = await Tab.start(context);
        return this.started;
      })
      .finally(() => {
        this.starting = undefined;
      });
    return untilAborted(this.starting, context.signal);
  }

  /** Resolves to whether there was a browser. */
  async close(): Promise<boolean> {
    await this.starting?.catch(() => {});
    const tab = this.running;
    this.started = undefined;
    await tab?.browser.close();
    return tab !== undefined;
  }
}
