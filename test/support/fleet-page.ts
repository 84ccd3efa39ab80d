import { expect } from 'vitest';
import { openPage, PATIENCE_MS, startWeb } from './web.ts';

export const open = async (context, box, options) => openAt(context, await startWeb(box, options));

export async function openAt(context, web) {
  const { page, errors } = await openPage(context, web);
  return { web, errors, ...controlsOf(page) };
}

/** The ways in which a test works the fleet's views in one browser tab. */
export function controlsOf(page) {
  const dialog = page.getByRole('dialog');
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const toasts = page.getByRole('region', { name: 'Notifications' });
  return {
    ...{ page, dialog, button, toasts },
    go: (name) => page.getByRole('link', { name, exact: true }).click(),
    item: (name) => page.getByRole('listitem', { name, exact: true }),
    order: () => page.locator('li[aria-label]').evaluateAll((items) => items.map((item) => item.ariaLabel)),
    shows: (locator, text) => expect.poll(() => locator.innerText(), { timeout: PATIENCE_MS }).toMatch(text),
    async confirm(name) {
      await button(name, dialog).click();
      // If the dialog stays, the failure shows what it says.
      await expect.poll(() => dialog.allInnerTexts(), { timeout: PATIENCE_MS }).toEqual([]);
    },
    async fitsPhone() {
      await page.setViewportSize({ width: 390, height: 800 });
      expect(
        await page.locator('html, main').evaluateAll((all) => all.map((each) => each.scrollWidth)),
      ).toEqual([390, 390]);
      await page.setViewportSize({ width: 1280, height: 720 });
    },
  };
}
