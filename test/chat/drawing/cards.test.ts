import { stripVTControlCharacters } from 'node:util';
import { visibleWidth } from '@earendil-works/pi-tui';
import { Chalk } from 'chalk';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cardRenderer } from '../../../src/chat/drawing/cards.ts';
import { PLAIN } from '../../../src/ui/terminal.ts';

const PIECES = [
  ...[
    '\x1b[2J',
    '\x1b]52;c;eA==\x07',
    '\x9b',
    '\r',
    '\u202e',
    '&#27;',
    '&#x1b;[1m',
    '[a](http://b)',
    '<http://c>',
  ],
  ...[
    '\n',
    '\n\n',
    '\t',
    ' ',
    '```',
    '\n```js\n/*',
    '| a | b |\n|-|-|\n',
    '> ',
    '- ',
    '**',
    '# ',
    '你好',
    '❤️',
    '👩‍💻',
    'x'.repeat(50),
  ],
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 25 }).map((pieces) => pieces.join(''));

const cardsWith = (text) => [
  { type: 'user', id: '1', text },
  { type: 'assistant', id: '2', text, reasoning: text, isStreaming: false },
  { type: 'call', id: '3', title: text, kind: 'execute', state: 'failed', output: text },
  { type: 'call', id: '4', title: text, kind: 'edit', state: 'done', output: '', patch: text },
  { type: 'note', text, title: text },
  {
    type: 'request',
    request: { worker: text, summary: text, reason: text, patch: text, categories: [text] },
  },
];

const draw = (card, width = 40) => cardRenderer({ colours: PLAIN, width, isExpanded: false })(card);
const inside = (lines) => lines.slice(1, -1).map((line) => stripVTControlCharacters(line).slice(2, -2));
const reply = (text) => ({ type: 'assistant', id: '1', text, reasoning: '', isStreaming: false });

test('whatever the text, a card fits its width and holds no control but its own styles', () => {
  const colours = new Chalk({ level: 1 });
  const style = new RegExp(`${'\x1b'}\\[[\\d;]*m`, 'g');
  fc.assert(
    fc.property(texts, fc.integer({ min: 30, max: 100 }), fc.boolean(), (text, width, isExpanded) => {
      const lines = cardsWith(text).flatMap(cardRenderer({ colours, width, isExpanded }));
      expect(lines.filter((line) => visibleWidth(line) > width)).toEqual([]);
      expect(lines.join('').replace(style, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }),
    { numRuns: 40 },
  );
});

test('a request shows every character of its command, spaces too', () => {
  const summary = `echo ${'a  b '.repeat(200)}; rm -rf src`;
  const lines = draw({ type: 'request', request: { summary, reason: '', categories: [] } });
  expect(inside(lines).join('').trimEnd()).toBe(summary);
});

test('a long reply keeps its code blocks whole, and its numbering', () => {
  const code = `\`\`\`\n${'# not a heading\n\n'.repeat(200)}\`\`\``;
  const list = Array.from({ length: 300 }, (_, n) => `${n + 1}. item`).join('\n\n');
  const lines = inside(draw(reply(`${code}\n\n${list}`))).map((line) => line.trimEnd());
  expect(lines.filter((line) => line === '# not a heading')).toHaveLength(200);
  expect(lines.filter((line) => line.endsWith('. item'))).toEqual(list.split('\n\n'));
});

test('code in a known language is coloured line by line, and its text is kept', () => {
  const colours = new Chalk({ level: 1 });
  const code = ['/* one', 'two */', 'const a = "<b>&amp;";'];
  const drawn = (language) =>
    cardRenderer({ colours, width: 40, isExpanded: false })(reply([`~~~${language}`, ...code].join('\n')));
  expect(drawn('js')[3]).toContain(colours.dim('two */'));
  expect(drawn('js')[4]).toContain(`${colours.magenta('const')} a = ${colours.green('"<b>&amp;"')}`);
  for (const language of ['js', 'unheard-of', 'constructor', ''])
    expect(
      inside(drawn(language))
        .slice(1, -1)
        .map((line) => line.trimEnd()),
    ).toEqual(code);
});

test('an entity in a reply shows as its character, except in code, HTML and a bare address', () => {
  const kept = '<i b="&lt;"> http://a.test/?b&amp;c=d';
  const text = `# R&amp;D\n\n> - **&lt;** \`&lt;\` &amp;lt; &#x202e;\n\nSee ${kept}`;
  const shown = draw(reply(text), 80).join('\n');
  for (const part of ['R&D', '- < &lt; &lt; <U+202E>', kept]) expect(shown).toContain(part);
});

test('Markdown nested too deeply to parse is shown as it is', () => {
  expect(draw(reply(`${'>'.repeat(7000)} end`)).join('')).toContain('end');
});

test('Markdown that would stall the parser is shown as it is', () => {
  expect(draw(reply(`**bold** ${'[a]('.repeat(30)}`)).join('')).toContain('**bold**');
});

test('a change that failed shows why, and not its diff', () => {
  const call = { type: 'call', id: '1', title: 'edit a', kind: 'edit', output: 'Denied.', patch: '+new' };
  expect(inside(draw({ ...call, state: 'failed' })).map((line) => line.trim())).toEqual(['Denied.']);
});
