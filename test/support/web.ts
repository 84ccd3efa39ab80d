import { onTestFinished } from 'vitest';
import { serveWeb } from '../../src/web/server.ts';
import { launchChromium } from './chromium.ts';

export const TOKEN = 'made-up-token-for-tests';

/** How long a test waits for the page. A click may set off checks and a landing, on a machine under load. */
export const PATIENCE_MS = 120_000;

/** The web server for a sandbox, in this process. It closes with the test. */
export async function startWeb(box, options = {}) {
  const stopping = new AbortController();
  const settings = { address: '127.0.0.1', port: 0, token: TOKEN, roots: [box.repo.dir], ...options };
  const server = await serveWeb(box.context({ signal: stopping.signal }), settings);
  const close = () => {
    stopping.abort();
    return server.close();
  };
  onTestFinished(close);
  const origin = `http://127.0.0.1:${server.port}`;
  const post = (route, body, headers) =>
    fetch(`${origin}/api/${route}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: JSON.stringify(body),
    });
  return { port: server.port, origin, url: `${origin}/#token=${TOKEN}`, post, close };
}

/** The page in Chromium. `errors` collects what it throws, and what its security policy refuses. */
export async function openPage(context, web, options = {}) {
  const browser = await launchChromium(context);
  const page = await (await browser.newContext(options)).newPage();
  page.context().setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on(
    'console',
    (line) => /Content Security Policy|Trusted/.test(line.text()) && errors.push(line.text()),
  );
  await page.goto(web.url);
  return { browser, page, errors };
}
