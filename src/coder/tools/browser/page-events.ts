/** Collects what a page does by itself, such as errors, dialogs and popups, until a tool's result reports it. */
import type { BrowserContext, Page, Request } from 'playwright-core';
import { poll } from '../../../base/poll.ts';
import { clip, oneLine } from '../bounds.ts';

const MAX_NOTES = 20;
const MAX_NOTE_CHARS = 400;
const ADVICE = 'make the page log less';
const QUIET_MS = 100;
const MAX_WAIT_MS = 2000;
const AWAITED = ['document', 'script', 'xhr', 'fetch'];

export class PageEvents {
  /** Whether a confirm or prompt dialog is accepted or dismissed. */
  acceptsDialogs = false;
  private readonly notes = new Set<string>();
  private dropped = 0;
  private readonly loading = new Set<Request>();
  private lastActive = 0;

  constructor(profile: BrowserContext) {
    const finish = (request: Request) => {
      if (this.loading.delete(request)) this.lastActive = performance.now();
    };
    profile.on('request', (request) => AWAITED.includes(request.resourceType()) && this.loading.add(request));
    profile.on('requestfinished', finish);
    profile.on('requestfailed', finish);
    profile.on('weberror', (failure) => this.note(`Uncaught error: ${failure.error().message}`));
    profile.on('console', (message) => {
      const { url } = message.location();
      if (message.type() !== 'error' || url.endsWith('/favicon.ico')) return;
      this.note(`Console error: ${message.text()}${url && ` (${url})`}`);
    });
    profile.on('dialog', (dialog) => {
      const isAccepted = this.acceptsDialogs || ['alert', 'beforeunload'].includes(dialog.type());
      const outcome = isAccepted ? 'accepted' : 'dismissed; accept_dialog would accept it';
      this.note(`Dialog (${dialog.type()}, ${outcome}): ${dialog.message()}`);
      (isAccepted ? dialog.accept(dialog.defaultValue()) : dialog.dismiss()).catch(() => {});
    });
  }

  watch(page: Page): void {
    page.on('download', (download) => this.note(`Downloads are off, so ${download.url()} was not saved.`));
    // While the page has a listener for this event, no file chooser opens.
    page.on('filechooser', () => this.note('The page asked for a file. Uploads are off.'));
    page.on('popup', (popup) => {
      this.note(`Closed a new window at ${popup.url()}. There is one page; browser_open can go there.`);
      popup.close().catch(() => {});
    });
  }

  readonly note = (text: string): void => {
    if (this.notes.size < MAX_NOTES) this.notes.add(text);
    else if (!this.notes.has(text)) this.dropped++;
  };

  /** Briefly waits for the requests that an action started. A request that stays open is not waited for again. */
  async waitUntilQuiet(signal: AbortSignal): Promise<void> {
    this.lastActive = performance.now();
    const isQuiet = () => this.loading.size === 0 && performance.now() - this.lastActive >= QUIET_MS;
    await poll(isQuiet, { timeoutMs: MAX_WAIT_MS, everyMs: 20, signal });
    this.loading.clear();
  }

  take(hide: (text: string) => string): string[] {
    const lines = [...this.notes].map((note) => clip(oneLine(hide(note)), MAX_NOTE_CHARS, ADVICE));
    if (this.dropped > 0) lines.push(`[${this.dropped} more messages cut; to see them, ${ADVICE}]`);
    this.notes.clear();
    this.dropped = 0;
    return lines;
  }
}
