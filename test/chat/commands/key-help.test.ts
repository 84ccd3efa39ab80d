import fs from 'node:fs';
import { expect, test } from 'vitest';
import { KEYS } from '../../../src/chat/commands/key-help.ts';

test('the manual lists the keys that /help does', () => {
  const manual = fs.readFileSync(new URL('../../../docs/chat.md', import.meta.url), 'utf8');
  const rows = [...manual.matchAll(/^\| (.+?) +\| (.+?) +\|$/gm)].slice(2);
  expect(rows.map(([, keys, does]) => ({ keys, does }))).toEqual(KEYS);
});
