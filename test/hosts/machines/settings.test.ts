import { expect, test } from 'vitest';
import { readConfig } from '../../../src/fleet/project.ts';
import { settingsToSend } from '../../../src/hosts/machines/settings.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { NO_TRACES, traces } from '../../support/stubs.ts';

function withHosts(hosts, options) {
  const box = sandbox(options);
  writeFiles(box.home, { '.config/muster/config.yaml': `hosts:\n  ${hosts}\n` });
  return box;
}

test('a host is sent only the variables that its settings name', async () => {
  const box = withHosts('devbox: {ssh: me@devbox, env: {A: "1"}, passEnv: [NAMED, UNSET]}', {
    env: { NAMED: 'sent', OTHER: 'secret-1' },
    config: 'setup: npm ci\nnotify: secret-2\nagents: {fast: {command: [aider], env: {KEY: secret-3}}}\n',
  });
  const agent = { host: { name: 'devbox', ssh: 'me@devbox' }, model: 'fast' };
  const sent = settingsToSend(box.context(), agent, await readConfig(box.context(), box.repo.dir));
  expect(sent.env).toEqual({ A: '1', NAMED: 'sent' });
  expect(sent.config).toMatchObject({ setup: ['npm ci'], agents: { fast: { command: ['aider'] } } });
  expect(JSON.stringify(sent)).not.toContain('secret');
});

test.each([
  ['{ssh: other', { ssh: 'devbox' }, {}],
  ['{ssh: devbox', { kubernetes: { context: 'dev', namespace: 'agents' } }, {}],
  ['{kubernetes: {image: a, context: live}', { kubernetes: { context: 'dev', namespace: 'agents' } }, {}],
  [
    '{kubernetes: {image: a, context: dev}',
    { kubernetes: { context: 'dev', namespace: 'agents' } },
    { A: '1' },
  ],
])('the settings %s} give an agent at %j the variables %j', async (settings, site, env) => {
  const box = withHosts(`far: ${settings}, env: {A: "1"}}`);
  const agent = { name: 'sarah', host: { name: 'far', ...site } };
  expect(settingsToSend(box.context(), agent, await readConfig(box.context())).env).toEqual(env);
});

test.each([
  ['devbox: {ssh: me@devbox}', { host: 'devbx' }, 'There is no host devbx'],
  ['devbox: {ssh: me@devbox}', { host: 'constructor' }, 'There is no host constructor'],
  ['devbox: {ssh: me@devbox}', { maxRunning: 2 }, "--max-running doesn't go with --host"],
  ['devbox: {ssh: -oProxyCommand=x}', {}, 'line 2: hosts.devbox.ssh must be'],
  ['devbox: {ssh: ssh -p 2222 devbox}', {}, 'with any options in ~/.ssh/config'],
  ['devbox: me@devbox', {}, 'such as {ssh: me@devbox}'],
  ['devbox: {ssh: a, kubernetes: {image: b}}', {}, 'either ssh or kubernetes'],
  ['devbox: {kubernetes: {namespace: agents}}', {}, 'hosts.devbox.kubernetes.image'],
  ['devbox: {kubernetes: {image: b, memory: 4GB}}', {}, 'such as 4Gi'],
])('%s with %j is refused before anything is made', async (hosts, input, message) => {
  const box = withHosts(hosts);
  await expect(box.start('sarah', { host: 'devbox', ...input })).rejects.toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(message),
  });
  expect(traces(box)).toEqual(NO_TRACES);
});

test("a repository can't name a host", async () => {
  const box = sandbox({ config: 'hosts: {devbox: {ssh: devbox}}\n' });
  await expect(box.start('sarah', { host: 'devbox' })).rejects.toThrow("hosts can't be set by a repository");
});
