import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { isLead, LEAD, leading, resultsOf, withMuster } from './support/leading.ts';
import { responses } from './support/responses.ts';
import { realSandbox } from './support/sandbox.ts';

/** Codex takes an MCP server's name from a field of the call. */
const namespaced = {
  ...responses,
  respond(step, reply, request) {
    const named = (data) =>
      data.item?.type === 'function_call'
        ? { ...data, item: { ...data.item, namespace: 'mcp__muster' } }
        : data;
    return responses.respond(
      step,
      { ...reply, event: (data, name) => reply.event(named(data), name) },
      request,
    );
  },
};

test('the real codex starts an agent and lands its work', async () => {
  const plan = [];
  const box = await realSandbox({
    dialect: leading(namespaced, plan),
    env: () => ({ MOCK_KEY: 'made-up' }),
    config: 'agents:\n  writer: {}\n',
  });
  box.program('writer', 'echo "$MOCK_KEY" > key.txt');
  // Codex passes a server only the variables that are listed below, so the sandbox's MUSTER_TRUST doesn't reach it.
  await box.muster(['trust'], { reject: true });
  writeFiles(box.home, {
    '.codex/config.toml': `model_provider = "mock"
model = "mock-model"
[model_providers.mock]
name = "mock"
base_url = "${box.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[mcp_servers.muster]
command = "muster"
args = ["mcp"]
required = true
tool_timeout_sec = 1800
default_tools_approval_mode = "approve"
env_vars = ["MOCK_KEY", "TMUX_TMPDIR", "SANDBOX", "GIT_CONFIG_NOSYSTEM"]
`,
  });
  const steps = [
    ['start', { agents: 'writer', name: 'ann', prompt: 'a task' }, /name\W+ann/],
    ['wait', {}, /status\W+exited/],
    ['checkpoint', { name: 'ann', check: 'true' }, /policy refuses.*hint/],
    ['checkpoint', { name: 'ann' }, /outcome\W+landed/],
  ];
  for (const [name, input] of steps)
    plan.push({ name: `fleet_${name}`, input: { work_dir: box.repo.dir, ...input } });

  await withMuster(box)('codex', ['exec', LEAD]);
  const results = resultsOf(box.model.requests.findLast(isLead));
  expect(results).toEqual(steps.map(([, , result]) => expect.stringMatching(result)));
  expect([box.repo.read('key.txt'), box.sessions().length]).toEqual(['made-up\n', 1]);
});
