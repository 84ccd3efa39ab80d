import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceText } from '../../../src/coder/tools/replace.ts';
import { decode } from '../../../src/coder/tools/text-file.ts';

const ENCODINGS = {
  utf8: (text) => Buffer.from(text),
  bom: (text) => Buffer.from(`\ufeff${text}`),
  utf16le: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  utf16be: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  latin1: (text) => Buffer.from(`\xe9 ${text.replace(/[^ -\xff\r\n\t]/gu, '?')}`, 'latin1'),
};

test('an edit leaves every other byte alone', () => {
  const unit = fc.constantFrom('a', ' ', '\t', '\n', '\r\n', '\r', 'é', '“', '😀', '\u2028', '$&');
  const noise = fc.string({ unit });
  const end = fc.constantFrom('\n', '\r\n', '\r');
  const fresh = fc.stringMatching(/^[a-z$&1\\ ]*$/);
  const encoding = fc.constantFrom(...Object.values(ENCODINGS));
  fc.assert(
    fc.property(noise, noise, end, end, fresh, encoding, (before, after, first, second, word, save) => {
      const file = (middle) => save(`${before}ONE${first}<${middle}>${second}THREE${after}`);
      const { text, encode } = decode(file('TWO'));
      const edited = replaceText(text, 'ONE\n<TWO>\nTHREE', `ONE\n<${word}>\nTHREE`);
      expect(encode(edited.text)).toEqual(file(word));
    }),
    { numRuns: 500 },
  );
});

test('with one kind of line end, an edit is a plain splice', () => {
  const noise = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n') });
  fc.assert(
    fc.property(noise, noise, noise, noise, fc.constantFrom('\n', '\r\n'), (a, b, c, fresh, end) => {
      const saved = (text) => `top\n${text}`.replaceAll('\n', end);
      expect(replaceText(saved(`${a}${b}X${b}${c}`), `${b}X${b}`, fresh).text).toBe(saved(a + fresh + c));
    }),
    { numRuns: 500 },
  );
});

test('whatever bytes are decoded are encoded again the same', () => {
  const mark = fc.constantFrom('', 'efbbbf', 'fffe', 'feff');
  fc.assert(
    fc.property(mark, fc.uint8Array({ min: 1 }), (start, rest) => {
      const bytes = Buffer.concat([Buffer.from(start, 'hex'), rest]);
      const { text, encode } = decode(bytes);
      expect(encode(text)).toEqual(bytes);
    }),
    { numRuns: 500 },
  );
});

test.each([
  ['the LF part of a mixed file', 'a\r\nb\r\nc\nd\n', 'c\nd', 'x\ny\nz', 'a\r\nb\r\nx\ny\nz\n'],
  ['the CRLF part', 'a\r\nb\r\nc\nd\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\nd\n'],
  ['both parts', 'a\r\nb\r\nc\nd\n', 'b\nc\nd', 'x\ny\nz', 'a\r\nx\r\ny\nz\n'],
  ['a last line with no end', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  [
    'a loose match',
    '“q” \nf(‘a’)  \ng( 1 )\nz \n',
    "f('a')\ng(  1 )",
    "f('a')\nh()",
    '“q” \nf(‘a’)  \nh()\nz \n',
  ],
  ['spaces given for tabs', 'if a:\n\tb\n\tc\n', '  b\n  c\n', '  b\n  d\n', 'if a:\n\tb\n\td\n'],
])('edits %s', (_, text, oldText, newText, result) => {
  expect(replaceText(text, oldText, newText).text).toBe(result);
});

test('refuses what is absent, ambiguous or of doubtful indentation', () => {
  expect(() => replaceText('a\n', 'b', 'c')).toThrow('not in the file');
  expect(() => replaceText('a\nb\na\n', 'a', 'c')).toThrow('2 places, first on lines 1 and 3');
  expect(() => replaceText('aaa', 'aa', 'c')).toThrow('2 places');
  expect(() => replaceText('if a:\n\tb\n', 'if a:\nb', 'if a:\nc')).toThrow('indented differently');
  expect(replaceText('a\r\nb\na\n', 'a\n', 'c\n', true)).toMatchObject({ text: 'c\r\nb\nc\n', count: 2 });
});
