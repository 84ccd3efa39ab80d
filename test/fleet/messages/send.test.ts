import { expect, test } from 'vitest';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { broadcastMessage, sendMessage } from '../../../src/fleet/messages/send.ts';
import { sandbox } from '../../support/sandbox.ts';
import { installChat, screenOf } from '../../support/stubs.ts';

async function chatting(...names) {
  const box = sandbox();
  const chat = installChat(box);
  const agents = [];
  for (const name of names) agents.push(await box.start(name, { agents: 'chat' }));
  await Promise.all(agents.map(chat.ready));
  const send = (name, message) => sendMessage(box.context(), { name, message });
  const hears = (agent) => expect.poll(() => chat.heard(agent).sort());
  return { box, agents, send, hears };
}

test('thirty long messages, sent at once to three agents, are each submitted whole and once', async () => {
  const { agents, send, hears } = await chatting('ann', 'bob', 'cat');
  const messages = Array.from({ length: 10 }, (_, n) => `${n} ${'Enter C-c; "é" $(x)\tand\n'.repeat(80)}end`);
  await Promise.all(agents.flatMap(({ name }) => messages.map((message) => send(name, message))));
  for (const agent of agents) await hears(agent).toEqual(messages);
});

test('a message goes to the agent alone, in copy mode and with a synchronised pane in front', async () => {
  const { box, agents, send, hears } = await chatting('ann');
  const window = `=${agents[0].session}:agent`;
  box.tmux('copy-mode', '-t', window);
  box.tmux('split-window', '-t', window, 'cat', '-');
  box.tmux('set-option', '-w', '-t', window, 'synchronize-panes', 'on');
  await send('ann', 'one\r\ntwo\n\n');
  await hears(agents[0]).toEqual(['one\ntwo']);
  expect(screenOf(box, agents[0])).toBe('');
});

test('an agent whose name starts like a stopped one gets neither its message nor its kill', async () => {
  const { box, agents, send, hears } = await chatting('fix', 'fix-two');
  box.tmux('kill-session', '-t', `=${agents[0].session}`);
  await expect(send('fix', 'for fix')).rejects.toThrow('fix is stopped, so nothing was sent');
  await killAgents(box.context(), { names: ['fix'] });
  await send('fix-two', 'for fix-two');
  await hears(agents[1]).toEqual(['for fix-two']);
});

test('a message that a terminal would act on or cut is refused', async () => {
  const box = sandbox();
  const ann = await box.start('ann', { agents: 'echoer' });
  const send = (message) => sendMessage(box.context(), { name: 'ann', message });
  await expect(send('a\x1b[201~b')).rejects.toThrow('U+001B');
  await expect(send('\n')).rejects.toThrow('empty');
  await expect(send('x'.repeat(1024 * 1024 + 1))).rejects.toThrow('limit of 1 MiB');
  await expect(send('x'.repeat(5000))).rejects.toThrow('would cut a line');
  expect(screenOf(box, ann)).toBe('');
});

test('a long line reaches a program that reads raw, from standard input', async () => {
  const { box, agents, hears } = await chatting('ann');
  const input = 'é'.repeat(20_000);
  expect(await box.muster(['send', 'ann', '--file', '-'], { input })).toMatchObject({
    exitCode: 0,
    stdout: 'Sent to ann.',
  });
  await hears(agents[0]).toEqual([input]);
});

test('broadcast reaches the living agents of this repository, and exits 1 for one that has exited', async () => {
  const { box, agents, hears } = await chatting('ann', 'bob');
  const done = await box.start('done', { agents: 'true' });
  const far = await box.start('far', { agents: 'echoer' }, { cwd: box.newRepository('blog').dir });
  await expect.poll(async () => (await listAgents(box.context(), {}))[2].status).toBe('exited');

  expect(await box.muster(['b', 'touch', 'made'])).toMatchObject({
    exitCode: 1,
    stdout: 'Sent to ann.\nSent to bob.',
    stderr: expect.stringContaining('done has exited, so nothing was sent'),
  });
  for (const agent of agents) await hears(agent).toEqual(['touch made']);
  expect(screenOf(box, done) + screenOf(box, far)).not.toContain('touch');
});

test('broadcast with no agents fails', async () => {
  await expect(broadcastMessage(sandbox().context(), { message: 'hello' })).rejects.toThrow('no agents here');
});
