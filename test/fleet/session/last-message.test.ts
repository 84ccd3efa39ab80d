import { expect, test } from 'vitest';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { sandbox } from '../../support/sandbox.ts';

test('the last output stands in for a program with no adapter, after its exit, a stop or the loss of tmux', async () => {
  const agents = { patient: { command: ['talker', '{prompt}'], status: { ready: '^>$' } } };
  const box = sandbox({ config: JSON.stringify({ agents }) });
  box.program('quitter', String.raw`printf '\033[31mI gave up\033[0m\n'`);
  box.program('talker', String.raw`seq 9; printf '10%%\rdone\n>'; exec sleep 600`);
  await box.start('ann', { agents: 'quitter' });
  await box.start('bob', { agents: 'patient' });
  const list = () => listAgents(box.context(), { usage: true });
  const expected = (ann, bob) => [
    { status: ann, lastMessage: 'I gave up' },
    { status: bob, lastMessage: '7\n8\n9\ndone\n>' },
  ];
  await expect.poll(list).toMatchObject(expected('exited', 'ready'));
  await stopAgents(box.context(), { names: ['ann'] });
  box.tmux('kill-server');
  await expect.poll(list).toMatchObject(expected('stopped', 'stopped'));
});
