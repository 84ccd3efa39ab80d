/** Keeps the browser on the hosts that `browser_open` was permitted, however a page tries to leave them. */
import type { Browser, BrowserContext } from 'playwright-core';
import { decide } from '../../../permissions/decide.ts';
import type { ToolContext } from '../tool.ts';
import { hostOf } from './addresses.ts';
import keepToTheWeb from './keep-to-the-web.js?raw';

export type Fence = { permitted: ReadonlySet<string>; note(text: string): void };

export async function raiseFence(
  browser: Browser,
  profile: BrowserContext,
  { runtime, cwd }: ToolContext,
  { permitted, note }: Fence,
): Promise<void> {
  const rules = runtime.config.approvals ?? {};
  const policy = { rules, worktree: cwd, home: runtime.paths.home, strict: false, repository: [] };

  function objection(url: string, isDocument: boolean): string | undefined {
    const { verdict, reason } = decide({ type: 'fetch', url }, policy);
    if (verdict === 'deny') return `Did not load ${url}: ${reason}.`;
    if (!isDocument || permitted.has(hostOf(url) ?? '')) return undefined;
    return `Did not go to ${url}: its host has not been opened. To go there, use browser_open.`;
  }

  // Playwright's own routes don't see redirects. The browser's see those, and every frame and popup.
  const devtools = await browser.newBrowserCDPSession();
  devtools.on('Fetch.requestPaused', ({ requestId, request, resourceType }) => {
    const refusal = objection(request.url, resourceType === 'Document');
    if (refusal) note(refusal);
    // "Aborted" leaves the page as it is, where any other reason would show an error page.
    const answer = refusal
      ? devtools.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' })
      : devtools.send('Fetch.continueRequest', { requestId });
    // The request may be gone by now.
    answer.catch(() => {});
  });
  const deniesHosts = rules.deny?.some((rule) => /^fetch:/i.test(rule));
  await devtools.send('Fetch.enable', { patterns: [deniesHosts ? {} : { resourceType: 'Document' }] });
  await profile.addInitScript(keepToTheWeb);
}
