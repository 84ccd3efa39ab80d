import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { STEPS } from '../../src/hosts/serve.ts';

const SRC = path.resolve(import.meta.dirname, '../../src');
const DECLARATION = /(?:define(?:Configured)?Step\(|: Step<.*> = )\{\s*name: '([^']+)'/g;

test('a host serves every step that is declared, each under a name of its own', () => {
  const declared = fs
    .readdirSync(SRC, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => [...fs.readFileSync(path.join(SRC, file), 'utf8').matchAll(DECLARATION)])
    .map(([, name]) => name);
  expect(STEPS.map(({ name }) => name).sort()).toEqual([...declared, 'ping'].sort());
  expect(new Set(declared).size).toBe(declared.length);
});
