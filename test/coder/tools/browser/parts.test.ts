import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { handlesMoney, isLoopback } from '../../../../src/coder/tools/browser/addresses.ts';
import { Refs } from '../../../../src/coder/tools/browser/outline.ts';
import { Secrets } from '../../../../src/coder/tools/browser/secrets.ts';
import { sandbox } from '../../../support/sandbox.ts';
import { toolbox } from '../../../support/toolbox.ts';

test('a password is hidden however it is spelled', () => {
  const password = fc.string({ unit: fc.constantFrom(...'ab é"&<%+\\😀') }).map((middle) => `QQ${middle}QQ`);
  fc.assert(
    fc.property(password, (secret) => {
      const secrets = new Secrets();
      secrets.addPassword(secret);
      const forms = [
        secret,
        encodeURIComponent(secret),
        JSON.stringify({ secret }),
        new URLSearchParams({ secret }),
      ];
      expect(secrets.hide(forms.join(' | '))).toBe(
        '[hidden] | [hidden] | {"secret":"[hidden]"} | secret=[hidden]',
      );
    }),
  );
});

test('short values are hidden alone or by their name, and what a page is there to show is left', () => {
  const secrets = new Secrets();
  secrets.addPassword('ab');
  secrets.addStored([
    ['theme', 'dark'],
    ['sid', 's%3Aabc.def'],
    ['todos', '[{"title":"Buy milk"}]'],
  ]);
  secrets.addStored([]);
  const texts = ['ab', '<input value="ab">', 'theme=dark', 'is s:abc.def', 'about dark mode', 'Buy milk'];
  expect(texts.map(secrets.hide)).toEqual([
    '[hidden]',
    '<input [hidden]>',
    '[hidden]',
    'is [hidden]',
    'about dark mode',
    'Buy milk',
  ]);
});

test('an element keeps its ref, and the ref of one that has gone is not used again', () => {
  const refs = new Refs();
  const outline = (...names) =>
    refs.outline(
      names.map((name) => ({ role: 'button', name, ref: name })),
      String,
    );
  outline('a', 'b');
  expect(outline('c', 'b')).toBe('- button "c" [e3]\n- button "b" [e2]');
  expect(['e1', 'e2'].map((ref) => refs.resolve(ref))).toEqual([undefined, 'b']);
});

test('hosts are told apart by whole words', () => {
  const money = ['www.paypal.com', 'checkout.stripe.com', 'online.somebank.example', 'pay.shop.example'];
  const others = ['purchase.example', 'payload.example', 'bank.localhost'];
  expect([...money, ...others].filter(handlesMoney)).toEqual(money);
  const local = ['localhost', 'app.localhost', '127.0.0.1', '[::1]'];
  expect([...local, 'localhost.example', '127.0.0.1.example'].filter(isLoopback)).toEqual(local);
});

test('only a web address is opened, and nothing works before one is', async () => {
  const box = sandbox();
  const { call } = toolbox(box);
  for (const url of [`file://${box.repo.dir}/README.md`, 'chrome://version', 'javascript:1', 'data:,a'])
    expect(await call('browser_open', { url })).toBe(`error: ${url} is not an http or https address.`);
  expect(await call('browser_click', { ref: 'e1' })).toBe('error: No page is open.');
  expect(await call('browser_close', {})).toBe('No browser was running.');
});

test('a wrong browser.path is reported, and no other browser is used in its place', async () => {
  const { call } = toolbox(sandbox(), { config: { browser: { path: '~/none' } } });
  expect(await call('browser_health', {})).toMatch(
    /^error: browser.path is \/.*\/home\/none, which is not a/,
  );
});

test.each([
  [1000, {}, ['--headless']],
  [0, {}, ['--headless', '--no-sandbox']],
  [1000, { env: { MUSTER_BROWSER_HEADFUL: '1' } }, []],
  [1000, { env: { MUSTER_BROWSER_HEADFUL: '0' } }, ['--headless']],
  [1000, { config: { browser: { headful: true } } }, []],
])('as user %i with %j, Chromium gets %j', async (uid, options, flags) => {
  const box = sandbox();
  box.program('chromium', `printf '%s\\n' "$@" > "$SANDBOX/args"; exit 1`);
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(uid);
  onTestFinished(() => getuid.mockRestore());
  const result = await toolbox(box, options).call('browser_open', { url: 'http://localhost/' });
  expect(result).toMatch(/^error: .*chromium did not start/);
  const args = box.at(box.root).read('args').split('\n');
  expect(['--headless', '--no-sandbox'].filter((flag) => args.includes(flag))).toEqual(flags);
});
