import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteWord } from '../../../src/hosts/machines/ssh.ts';
import { extUrl } from '../../../src/hosts/transport/link.ts';
import { sandbox } from '../../support/sandbox.ts';
import { needs } from '../../support/stubs.ts';

const wordsOf = (characters) =>
  fc.array(fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 6 }), {
    minLength: 20,
    maxLength: 20,
  });

const AWKWARD = 'aSG/.-= %$`"*?~#&;|<>(){}[]é日';

test.for(['sh', 'bash', 'zsh', 'fish'])('%s reads quoted words back as they were', (shell, context) => {
  const [file, { env, root }] = [needs(context, shell), sandbox()];
  fc.assert(
    fc.property(wordsOf(AWKWARD), (words) => {
      const line = `printf '%s\\n' ${words.map(quoteWord).join(' ')}`;
      expect(execFileSync(file, ['-c', line], { env, cwd: root, encoding: 'utf8' })).toBe(
        `${words.join('\n')}\n`,
      );
    }),
    { numRuns: 10 },
  );
});

test.each(["it's", 'a\\b', 'a!', 'a\nb'])('%j, on which shells differ, is refused', (word) => {
  expect(() => quoteWord(word)).toThrow("can't be passed safely");
});

test("git gives a transport's words to it as they were", () => {
  const box = sandbox();
  box.program('transport', `printf '%s\\n' "$@" > "$SANDBOX/words"`);
  fc.assert(
    fc.property(wordsOf(`${AWKWARD}'\\!`), (words) => {
      const args = ['-c', 'protocol.ext.allow=user', 'ls-remote', extUrl(['transport', ...words])];
      spawnSync('git', args, { env: box.env, cwd: box.repo.dir });
      expect(fs.readFileSync(path.join(box.root, 'words'), 'utf8')).toBe(`${words.join('\n')}\n`);
    }),
    { numRuns: 10 },
  );
});
