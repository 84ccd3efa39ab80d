import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { browserScene, refOf } from '../support/browser.ts';

test('a form is filled by ref, text and selector, and a failure gives valid refs and a hint', async (context) => {
  const { call, open } = await browserScene(context, {
    '/': `<h1>Order</h1><input placeholder=Note onkeydown="out.textContent = event.key">
<label>Size <select><option>Small<option value=l>Large</select></label><label><input type=checkbox> Gift</label>
<button onclick="fetch('/price').then((r) => r.text()).then((t) => { out.textContent = t; })">Price</button>
<button>Twin</button><button>Twin</button><button disabled>Off</button><a href=/next>Next</a><p id=out></p>
<iframe srcdoc="<button onclick='this.textContent = 1 + 1'>Framed</button>"></iframe><script>missing()</script>`,
    '/price': '12 euros',
    '/next': '<h1>Second</h1><button>Other</button>',
  });
  const page = await open();
  expect(page).toMatch(
    /^HTTP 200\n.*Uncaught error: missing is not defined.*link "Next" \[e\d+\] -> \/?next/s,
  );
  expect(await call('type', { text: 'Note', value: '日本 $(x)', submit: true })).toMatch(
    /: 日本 \$\(x\).*: Enter/s,
  );
  expect(await call('press', { key: 'Escape' })).toContain(': Escape');
  expect(await call('select', { text: 'Size', options: ['l'] })).toContain('option "Large" [selected]');
  expect(await call('click', { selector: '[type=checkbox]' })).toMatch(
    /checkbox "Gift" \[e\d+\] \[checked\]/,
  );
  expect(await call('click', { ref: refOf(page, 'Framed') })).toContain('button "2"');
  await call('click', { text: 'Price' });
  expect(await call('wait', { text: '12 euros' })).toMatch(/^Page.*: 12 euros/s);
  expect(await call('extract', { selector: 'a', attribute: 'href' })).toMatch(/\n\/next$/);
  expect(await call('extract', { ref: refOf(page, 'Order'), html: true })).toMatch(/\n<h1>Order<\/h1>$/);

  for (const [name, input, message] of [
    ['click', { text: 'Twin' }, '2 elements match "Twin".'],
    ['click', { text: 'Off' }, 'It is disabled or read-only.'],
    ['click', { selector: '[[' }, 'while parsing css selector'],
    ['type', { selector: 'h1', value: 'a' }, 'It is not a text field.'],
    ['press', { key: 'Entre' }, 'There is no such key.'],
    ['extract', { selector: 'table' }, 'Nothing on the page is table.'],
    ['wait', { text: 'Order', gone: true, seconds: 0.1 }, '"Order" did not go within 0.1 s.'],
  ]) {
    const result = await call(name, input);
    expect(result.split('\n')[0]).toContain(message);
    expect(result).toMatch(/^error: .*\nhint: [^\n]+$/s);
    expect(refOf(result, 'link "Next"')).toBe(refOf(page, 'link "Next"'));
  }

  await call('click', { text: 'Next' });
  await call('wait', { text: 'Second' });
  const stale = refOf(page, 'button "Price"');
  expect(await call('click', { ref: stale })).toMatch(`error: Nothing on the page is ${stale}.`);
  expect(await open('/absent')).toMatch(/^HTTP 404/);
});

test('a page leads nowhere that was not opened, and gets no window, file or download', async (context) => {
  const pages = {
    '/': `<a href="http://other.test:PORT/plain">Away</a><a href=/hop>Hop</a><a href=/plain target=_blank>Window</a>
<a href="http://other.test:PORT/plain" target=_blank>Far window</a><a href=/file>Get</a><a href="app-test:a">App</a>
<input type=file><button onclick="this.textContent = 'Said ' + confirm('Sure?')">Ask</button>
<iframe src="http://other.test:PORT/plain"></iframe><img src="http://denied.test:PORT/a"><img src="http://cdn.test:PORT/a">`,
    '/plain': '<button>Plain</button>',
    '/hop': (response) => response.writeHead(302, { location: site.url('/plain', 'other.test') }).end(),
    '/to-file': (response) => response.writeHead(302, { location: file }).end(),
    '/file': (response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end('a'),
  };
  const config = { approvals: { deny: ['fetch:denied.test'] } };
  const { box, call, open, site, tools } = await browserScene(context, pages, { config });
  box.repo.write({ 'private.txt': 'not for a page' });
  const file = `file://${box.repo.dir}/private.txt`;
  pages['/'] += `<a href="${file}">Local</a><button onclick="location = '${file}'">Script</button>`;
  /** What a page does in its own time is reported by whichever call comes next. */
  async function expectNote(first, note) {
    let said = await first;
    await expect.poll(async () => (said += await call('snapshot'))).toContain(note);
  }

  await expectNote(open(), 'the rule "fetch:denied.test" denies it');
  const refusal = `Did not go to ${site.url('/plain', 'other.test')}`;
  for (const [text, note] of [
    ['Away', refusal],
    ['Hop', refusal],
    ['Far window', refusal],
    ['Window', `Closed a new window at ${site.url('/plain')}`],
    ['Get', 'Downloads are off'],
    ['Local', 'Not allowed to load local resource'],
    ['Script', 'Not allowed to load local resource'],
    ['App', 'no http or https address: app-test:a'],
    ['Ask', 'Said false'],
  ])
    await expectNote(call('click', { text }), note);
  await expectNote(call('click', { text: 'Said', accept_dialog: true }), 'Said true');
  await expectNote(call('click', { selector: 'input' }), 'Uploads are off');
  expect(await open('/hop')).toMatch(/^error: The address was not loaded.*Did not go to/s);
  expect(await open('/file')).toMatch(/^error: That address is a download/);
  expect(await open('/to-file')).toMatch(/^error: (?!.*not for a page)/s);
  expect(site.asked.filter((asked) => !asked.startsWith('127.'))).toEqual(['cdn.test/a']);

  await open('/plain');
  expect((await tools.prepare('browser_click', { text: 'Plain' })).action).toBeUndefined();
  expect(await open('/plain', 'my-bank.test')).toContain('Warning: my-bank.test looks like a banking');
  expect(await tools.prepare('browser_click', { text: 'Plain' })).toMatchObject({
    title: 'click "Plain" at my-bank.test',
    action: { type: 'tool', name: 'browser' },
  });
});

test('no tool gives a password, a cookie or a stored value, even at a cut', async (context) => {
  const html = `<input id=pw type=password value="SECRET <a> &amp; &quot;b&quot;"><input type=password value=zq>
<button onclick="pw.type = 'text'">Show</button><button aria-labelledby=pw></button><div id=shade></div>
<iframe srcdoc="<input type=password value=SECRET-framed>"></iframe><p>SECRET-http-only</p><p id=out></p><script>
shade.attachShadow({ mode: 'open' }).innerHTML = '<input type=password value=SECRET-shadow>';
sessionStorage.a = 'SECRET-session'; localStorage.b = 'SECRET-local';
document.title = localStorage.b; out.textContent = 'x'.repeat(994) + sessionStorage.a;
console.error('y'.repeat(379) + localStorage.b); alert(pw.value); throw new Error(pw.value);</script>`;
  const headers = { 'content-type': 'text/html', 'set-cookie': 'id=SECRET-http-only; HttpOnly' };
  const { call, open } = await browserScene(context, {
    '/': (response) => response.writeHead(200, headers).end(html),
  });
  const results = [
    await open(),
    await call('click', { text: 'Show' }),
    await call('snapshot'),
    await call('extract'),
    await call('extract', { selector: 'html', html: true }),
    await call('extract', { selector: 'input' }),
    await call('extract', { selector: 'input', attribute: 'value' }),
    await call('select', { selector: '#pw', options: ['a'] }),
    await call('screenshot', { selector: '#pw' }),
  ];
  for (const result of results) {
    expect(result).toContain('"[hidden]"');
    expect(result).not.toMatch(/SECRET|\bzq\b/);
  }
  expect(results[0].match(/textbox \[e\d+\]: \[hidden\]/g)).toHaveLength(4);
});

test('long output is cut and can be paged, and a screenshot is in no commit', async (context) => {
  const { box, call, open } = await browserScene(context, {
    '/': `<script>for (let n = 0; n < 600; n++) {
document.write('<p>' + 'word '.repeat(20) + 'number' + n); if (n < 50) console.error('bad ' + n); }</script>`,
  });
  const page = await open();
  expect(page).toContain('[30 more messages cut; to see them, make the page log less]');
  expect(page).toMatch(/more characters cut; go on with browser_snapshot, offset 12000\]$/);
  expect(await call('snapshot', { offset: 48_000 })).toMatch(/number599$/);
  expect(await call('extract')).toMatch(/go on with browser_extract, offset 36000\]$/);
  expect(await call('extract', { offset: 36_000 })).toMatch(/number599$/);

  const [, picture] = /^Saved: (.+)$/m.exec(await call('screenshot'));
  expect(fs.existsSync(picture)).toBe(true);
  const dotfiles = box.at(box.home);
  dotfiles.git('init', '--quiet');
  expect(dotfiles.git('status', '--porcelain', '-uall')).not.toContain(path.basename(picture));
});

test('a wait is cancelled, and a stuck page or dead browser is replaced', {
  timeout: 100_000,
}, async (context) => {
  const { call, chromium, open, site } = await browserScene(context, {
    '/': `<button onclick="const r = new XMLHttpRequest(); r.open('GET', '/stuck', false); r.send(); for (;;);">Spin</button>`,
    '/never': () => {},
  });
  async function cancel(name, input, isUnderWay) {
    const controller = new AbortController();
    const result = call(name, input, { signal: controller.signal });
    await expect.poll(isUnderWay).toBe(true);
    controller.abort();
    expect(await result).toBe('error: Interrupted.');
  }
  await open();
  await cancel('wait', { text: 'absent', seconds: 120 }, async () => /answers$/.test(await call('health')));
  await cancel('open', { url: site.url('/never') }, () => site.asked.includes('127.0.0.1/never'));
  expect(await open()).toContain('button "Spin"');
  await cancel('click', { text: 'Spin' }, () => site.asked.includes('127.0.0.1/stuck'));
  expect(await open()).toContain('button "Spin"');

  process.kill(chromium.pid(), 'SIGKILL');
  await expect.poll(() => call('health')).toContain('Browser: not running');
  expect(await open()).toContain('button "Spin"');
  expect(await call('close')).toBe('Closed.');
  await expect.poll(chromium.isRunning).toBe(false);
});
