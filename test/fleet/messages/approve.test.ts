import { expect, test, vi } from 'vitest';
import { approveTrust } from '../../../src/fleet/messages/approve-deny.ts';
import { patchAgents, readAgents } from '../../../src/state/store.ts';
import onHost from '../../fixtures/v1/agent-ssh.json' with { type: 'json' };
import { sandbox } from '../../support/sandbox.ts';

test('--trust approves nothing unseen on a host that was silent, and has come back', async () => {
  const box = sandbox();
  await box.start('ann');
  await patchAgents(box.paths, readAgents(box.paths), { host: onHost.agent.host });
  const silence = { kind: 'timeout', message: 'The host gave no answer.' };
  const reports = [
    { status: 'unknown', silence },
    { status: 'waiting', request: { id: '1', kind: 'tool', summary: 'Run: rm -r data' } },
  ];
  const hosts = {
    createStatusReader: () => async (agents) => [{ agent: agents[0], ...reports.shift() }],
    runStep: vi.fn(),
  };
  const answers = await approveTrust(box.context({ hosts: async () => hosts }), { names: [] });
  expect(hosts.runStep).not.toHaveBeenCalled();
  expect(answers).toMatchObject([{ name: 'ann', problem: silence }]);
});
