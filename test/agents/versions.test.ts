import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { TESTED_VERSIONS } from '../../src/agents/versions.ts';
import { checkPrograms } from '../../src/fleet/doctor/tools.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { sandbox } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

test.each([...TESTED_VERSIONS])(
  '%s %s is the version that the tests run and the docs name',
  (name, version) => {
    const read = (file) => fs.readFileSync(path.resolve(import.meta.dirname, '../..', file), 'utf8');
    expect(read('scripts/test-agents.mjs')).toMatch(new RegExp(`${name}: .*'${version}'`));
    expect(read('docs/programs.md')).toMatch(new RegExp(`\`${name}\`.* ${version} `));
  },
);

test("doctor compares each installed program's version with the tested one", async () => {
  const box = sandbox();
  box.program('claude', `echo '${TESTED_VERSIONS.get('claude')} (Claude Code)'`);
  box.program('codex', 'echo codex-cli 0.154.0');
  box.program('gemini', 'echo "node 18.0.0 is too old"; exit 1');
  box.program('opencode', 'echo 99.0.0-beta.1');
  const findings = await checkPrograms(box.context(), box.repo.dir);
  const found = Object.fromEntries(findings.map((each) => [each.subject, `${each.level}: ${each.message}`]));
  expect(found).toMatchObject({
    claude: expect.stringMatching(/^ok: .* as tested$/),
    codex: expect.stringMatching(/^note: .* is version 0\.154\.0, and muster was tested with \d/),
    gemini: expect.stringMatching(/^note: .* doesn't tell its version/),
    opencode: expect.stringMatching(/^note: .* is version 99\.0\.0-beta\.1,/),
  });
});

test.each([
  ['-h, --help', false],
  ['--no-daemon -h, --help', true],
  ['a wrapper with no list of flags', true],
])('a Codex whose help says %j gets --no-daemon: %s', async (help, isGiven) => {
  const box = sandbox();
  box.program(
    'codex',
    `[ "$1" = --help ] && exec echo '${help}'; cd "$SANDBOX"; echo "$@" > new; mv new args`,
  );
  await box.start('sarah', { agents: 'codex' });
  expect((await written(path.join(box.root, 'args'))).includes('--no-daemon')).toBe(isGiven);
});

test("a screen that its adapter can't read says that the version may be the cause", async () => {
  const box = sandbox();
  box.program('claude', 'echo "A new look"; exec sleep 600');
  await box.start('sarah', { agents: 'claude' });
  await expect
    .poll(() => listAgents(box.context(), {}), { interval: 500 })
    .toMatchObject([{ status: 'unknown', detail: expect.stringContaining('its version may be the cause') }]);
  expect((await box.muster(['ls'])).stdout).toContain('its version may be the cause');
});
