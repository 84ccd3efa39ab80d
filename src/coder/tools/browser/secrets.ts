/**
 * Reads a page's passwords, cookies and stored values, only in order to blank them in everything that a tool returns.
 */
import type { Frame, Page } from 'playwright-core';
import * as z from 'zod';
import { parseJson } from '../../../base/files.ts';
import { oneLine } from '../bounds.ts';

const HIDDEN = '[hidden]';
export const PASSWORD_FIELDS = 'input[type=password i], input[autocomplete*=password i]';

/**
 * A shorter secret is blanked only where it is a whole value or follows its name, because text such as "dark" or "1"
 * appears all over a page.
 */
const MIN_PASSWORD_CHARS = 4;
const MIN_STORED_CHARS = 8;
/** How many cookies and stored values are still blanked after the page has dropped them. */
const MAX_REMEMBERED = 500;
/**
 * Matches a token inside a stored value. The value's other words are usually content that the page is meant to show.
 */
const TOKEN = /[\w+/=.~-]{16,}/g;

const READ_STORAGE = `['localStorage', 'sessionStorage'].flatMap((name) => {
  try { return Object.entries(globalThis[name]); } catch { return []; }
})`;
const entriesSchema = z.array(z.tuple([z.string(), z.string()]));

type Entry = [name: string, value: string];

/** Lists the ways in which a page, an address, a log or HTML would spell a secret. */
function spellings(secret: string): string[] {
  const html = secret.replaceAll('&', '&amp;').replaceAll('\u00a0', '&nbsp;');
  const text = html.replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return [
    secret,
    oneLine(secret),
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
    text,
    ...[html, text].map((escaped) => escaped.replaceAll('"', '&quot;')),
  ].filter(Boolean);
}

function storedSecrets([name, value]: Entry): string[] {
  if (value.length < MIN_STORED_CHARS)
    return value ? [`${name}=${value}`, JSON.stringify({ [name]: value }).slice(1, -1)] : [];
  const decoded = new URLSearchParams(`=${value.replace(/[&+]/g, encodeURIComponent)}`).get('') ?? value;
  const tokens = (decoded.match(TOKEN) ?? []).filter((token) => /\d/.test(token));
  return [value, decoded, parseJson(z.string().min(MIN_STORED_CHARS), value) ?? value, ...tokens];
}

async function readFrame(frame: Frame): Promise<{ passwords: string[]; stored: Entry[] }> {
  try {
    const [passwords, stored] = await Promise.all([
      frame
        .locator(PASSWORD_FIELDS)
        .evaluateAll((fields: HTMLInputElement[]) =>
          fields.flatMap((field) => [field.value, field.defaultValue]),
        ),
      frame.evaluate(READ_STORAGE),
    ]);
    return { passwords: z.array(z.string()).parse(passwords), stored: entriesSchema.parse(stored) };
  } catch (error) {
    if (frame.isDetached()) return { passwords: [], stored: [] };
    throw error;
  }
}

export class Secrets {
  private readonly passwords = new Set<string>();
  private stored: string[] = [];
  /** The texts to blank, computed on first use. The longest come first, since one may contain another. */
  private blanked: string[] | undefined;

  addPassword(password: string): void {
    for (const spelling of spellings(password)) this.passwords.add(spelling);
    this.blanked = undefined;
  }

  addStored(entries: Entry[]): void {
    const now = new Set(entries.flatMap(storedSecrets).flatMap(spellings));
    this.stored = [...now, ...this.stored.filter((old) => !now.has(old)).slice(0, MAX_REMEMBERED)];
    this.blanked = undefined;
  }

  /** Reads the page's current secrets. If this throws, nothing from the page may be shown. */
  async learn(page: Page): Promise<void> {
    // A frame with no address has not loaded, and would never answer.
    const loaded = page.frames().filter((frame) => frame.url() !== '');
    const [cookies, frames] = await Promise.all([
      page.context().cookies(),
      Promise.all(loaded.map(readFrame)),
    ]);
    for (const password of frames.flatMap(({ passwords }) => passwords)) this.addPassword(password);
    this.addStored([
      ...cookies.map(({ name, value }): Entry => [name, value]),
      ...frames.flatMap(({ stored }) => stored),
    ]);
  }

  /**
   * Blanks the secrets in a text. Call it before shortening the text, because half a secret would not be recognised.
   */
  readonly hide = (text: string): string => {
    if (this.passwords.has(text)) return HIDDEN;
    this.blanked ??= [...this.passwords]
      .map((password) => (password.length < MIN_PASSWORD_CHARS ? `value="${password}"` : password))
      .concat(this.stored)
      .sort((a, b) => b.length - a.length);
    return this.blanked.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  };
}
