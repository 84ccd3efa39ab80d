import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { loadConfig } from '../../src/config/load.ts';
import { checkSandbox } from '../../src/fleet/doctor/sandbox.ts';
import { MODEL_OPERATIONS } from '../../src/operations/for-models.ts';
import { decide } from '../../src/permissions/decide.ts';
import { fixFor, requireBubblewrap } from '../../src/sandbox/available.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

function configured(user, project) {
  const box = sandbox({ config: project });
  writeFiles(box.home, { '.config/muster/config.yaml': user });
  const read = () => loadConfig({ userFile: box.paths.userConfig, checkout: box.repo.dir, warn() {} });
  return Object.assign(box, { read });
}

test.each([
  ['', 'sandbox: true', { enabled: true }],
  ['sandbox: yes', 'sandbox: false', { enabled: true }],
  ['sandbox: false', 'sandbox: true', { enabled: false }],
  ['sandbox: {readable: ~/data}', 'sandbox: on', { enabled: true, readable: ['~/data'] }],
])("the user's %j and the project's %j give %j", async (user, project, merged) => {
  expect((await configured(user, project).read()).sandbox).toEqual(merged);
});

test.each([
  ['', 'sandbox: {writable: [/srv]}', 'can only be turned on by a repository'],
  ['sandbox: {readable: [data]}', '', 'a path that starts with / or ~/'],
  ['sandbox: {env: ["*"]}', '', "a variable's name"],
])("the user's %j with the project's %j is refused", async (user, project, message) => {
  await expect(configured(user, project).read()).rejects.toThrow(message);
});

describe('a start is refused before anything is made', () => {
  beforeEach((context) => needs(context, 'bwrap'));

  async function refusal(box, input = {}, context = {}) {
    const error = await box.start('ann', input, context).catch((thrown) => thrown);
    expect([fs.existsSync(box.paths.state), box.repo.git('branch', '--format=%(refname:short)')]).toEqual([
      false,
      'main',
    ]);
    return `${error.message} ${error.details.hint}`;
  }

  test('without bubblewrap, and doctor gives the same fix', async () => {
    const box = configured('', 'sandbox: true');
    box.program('git', `exec ${which.sync('git')} "$@"`);
    const context = { env: { ...box.env, PATH: path.join(box.root, 'bin') } };
    expect(await refusal(box, {}, context)).toContain('apt install bubblewrap');
    expect(await checkSandbox(box.context(context), box.repo.dir)).toMatchObject([
      { level: 'problem', hint: expect.stringContaining('apt install bubblewrap') },
    ]);
    expect(await checkSandbox(box.context(context), undefined)).toMatchObject([{ level: 'note' }]);
  });

  test('without user namespaces', async () => {
    const box = sandbox();
    box.program('bwrap', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
    expect(await refusal(box, { sandbox: true })).toContain('user namespaces');
  });

  test('on a host', async () => {
    const box = configured('sandbox: true', '');
    expect(await refusal(box, { host: 'far' })).toContain('makes none on a host');
  });

  test('for a model that declines the sandbox', async () => {
    const box = configured('sandbox: true', '');
    const input = { prompt: 'a task', sandbox: false };
    const guarded = MODEL_OPERATIONS.start.guard(box.context(), input, (reason) => new Error(reason));
    await expect(guarded).rejects.toThrow('only the user can turn the sandbox off');
  });

  test.each(['~', '~/.config', '~/.local/share/muster/agents', '/'])('with %s writable', async (file) => {
    const box = configured(`sandbox: {enabled: true, writable: ["${file}"]}`, '');
    expect(await refusal(box)).toContain('would let an agent change');
  });
});

test('macOS is pointed to hosts', () => {
  const platform = Object.getOwnPropertyDescriptor(process, 'platform');
  onTestFinished(() => void Object.defineProperty(process, 'platform', platform));
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  expect(() => requireBubblewrap({})).toThrow(
    expect.objectContaining({ details: { hint: expect.stringContaining('--host') } }),
  );
});

test.each([
  ['kernel/apparmor_restrict_unprivileged_userns', '1', 'apparmor_parser -r /etc/apparmor.d/bwrap'],
  ['kernel/unprivileged_userns_clone', '0', 'sysctl kernel.unprivileged_userns_clone=1'],
  ['user/max_user_namespaces', '0', 'sysctl user.max_user_namespaces='],
])('when %s is %s, the fix has: %s', (setting, value, fix) => {
  expect(fixFor('/usr/bin/bwrap', '', (name) => (name === setting ? value : undefined))).toContain(fix);
});

const shell = (command) => ({ type: 'shell', command });

test.each([
  [shell('rm -rf ~/.cache /tmp/x'), {}, 'ask', 'allow'],
  [shell('git stash drop && git branch -D old'), {}, 'ask', 'allow'],
  [shell('eval "$(cat script)"'), {}, 'ask', 'allow'],
  [{ type: 'write', paths: ['/tmp/notes'] }, {}, 'ask', 'allow'],
  [shell('echo "unclosed'), { deny: ['curl'] }, 'ask', 'ask'],
  [shell('npm test && git push'), {}, 'ask', 'ask'],
  [shell('npm publish'), { allow: ['*'] }, 'ask', 'ask'],
  [shell('curl example.com'), { deny: ['curl'] }, 'deny', 'deny'],
  [{ type: 'tool', name: 'mcp__mail__send' }, {}, 'ask', 'ask'],
])('%j under the rules %j is %s outside a sandbox, and %s inside', (action, rules, ...verdicts) => {
  const policy = { worktree: '/nowhere/work', home: '/nowhere', rules, strict: false, repository: [] };
  expect([false, true].map((isSandboxed) => decide(action, { ...policy, isSandboxed }).verdict)).toEqual(
    verdicts,
  );
});
