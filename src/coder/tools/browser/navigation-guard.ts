/** Keeps the browser on the sites that `browser_open` was permitted to open, however a page tries to leave them. */

import type { Browser, BrowserContext } from 'playwright-core';
import { decide } from '../../../permissions/decide.ts';
import { policyFor } from '../../base/policy.ts';
import type { ToolContext } from '../tool.ts';
import { hostNameOf } from './addresses.ts';
import keepToTheWeb from './keep-to-the-web.js?raw';

type Guard = { permitted: ReadonlySet<string>; note(text: string): void };

export async function guardNavigation(
  browser: Browser,
  profile: BrowserContext,
  { runtime, cwd }: ToolContext,
  { permitted, note }: Guard,
): Promise<void> {
  const policy = policyFor(runtime, cwd);

  function objection(url: string, isDocument: boolean): string | undefined {
    const { verdict, reason } = decide({ type: 'fetch', url }, policy);
    if (verdict === 'deny') return `Did not load ${url}: ${reason}.`;
    if (!isDocument || permitted.has(hostNameOf(url) ?? '')) return undefined;
    return `Did not go to ${url}: its host has not been opened. To go there, use browser_open.`;
  }

  // The DevTools protocol is used because it sees redirects, frames and popups. Playwright's routes miss redirects.
  const devtools = await browser.newBrowserCDPSession();
  devtools.on('Fetch.requestPaused', ({ requestId, request, resourceType }) => {
    const refusal = objection(request.url, resourceType === 'Document');
    if (refusal) note(refusal);
    // "Aborted" leaves the page as it is. Any other reason would replace it with an error page.
    const answer = refusal
      ? devtools.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' })
      : devtools.send('Fetch.continueRequest', { requestId });
    // Answering fails if the request has been cancelled in the meantime, which does no harm.
    answer.catch(() => {});
  });
  const hasFetchDenials = policy.rules.deny?.some((rule) => /^fetch:/i.test(rule));
  await devtools.send('Fetch.enable', { patterns: [hasFetchDenials ? {} : { resourceType: 'Document' }] });
  await profile.addInitScript(keepToTheWeb);
}
