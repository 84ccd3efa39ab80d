import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { written } from '../../support/stubs.ts';

test("a uzi.yaml's devCommand may use source, as it could in Uzi's shell", async () => {
  const box = sandbox({
    files: {
      'uzi.yaml':
        'devCommand: source .venv/bin/activate && echo "$ACTIVE" > "$SANDBOX/served"\nportRange: 21290-21299\n',
      '.venv/bin/activate': 'ACTIVE=yes\n',
    },
  });
  await box.start('ann');
  await written(path.join(box.root, 'served'));
  await expect.poll(() => box.at(box.root).read('served')).toBe('yes\n');
});
