import { expect, test } from 'vitest';
import { startModel } from '../support/model-server.ts';
import { anthropic } from './support/anthropic.ts';
import { withMuster } from './support/leading.ts';
import { realSandbox } from './support/sandbox.ts';

test('the inspector lists the tools, and calls them with a new server each time', async () => {
  const write = { calls: [{ name: 'write_file', input: { path: 'note.txt', content: 'noted\n' } }] };
  const model = await startModel([write, { text: 'I may not.' }, write, { text: 'Written.' }]);
  const config = 'model: openai/scripted\nagents:\n  idle: {}\n';
  const box = await realSandbox({ dialect: anthropic, env: () => model.env, config });
  const run = withMuster(box);
  // It passes on only a few variables of its own accord, and the private tmux server's is not one.
  const env = Object.entries(box.env).flatMap(([name, value]) => ['-e', `${name}=${value}`]);
  async function inspect(...args) {
    const { stdout, stderr } = await run('mcp-inspector', ['--cli', 'muster', 'mcp', ...env, ...args], {
      reject: false,
    });
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  }
  const call = async (name, ...pairs) =>
    (
      await inspect(
        '--method',
        'tools/call',
        '--tool-name',
        name,
        '--tool-arg',
        `work_dir=${box.repo.dir}`,
        ...pairs,
      )
    ).structuredContent;

  expect((await inspect('--method', 'tools/list')).tools).toHaveLength(19);
  const { conversation_id, denied } = await call('conversation_prompt', 'prompt=Take a note');
  expect([denied.length, box.repo.has('note.txt')]).toEqual([1, false]);
  const id = `conversation_id=${conversation_id}`;
  expect(await call('conversation_prompt', id, 'prompt=You may', 'permission_policy=allow')).toMatchObject({
    text: 'Written.',
  });
  expect(box.repo.read('note.txt')).toBe('noted\n');
  expect(await call('conversation_load', id, 'limit=1')).toMatchObject({
    total: 8,
    messages: [{ text: 'Written.' }],
  });

  expect((await call('fleet_start', 'prompt=a task', 'agents=sh')).errors).toMatchObject([{ kind: 'usage' }]);
  await call('fleet_start', 'prompt=a task', 'agents=idle', 'name=ann');
  expect(box.sessions()).toEqual([expect.stringMatching(/-ann$/)]);
  expect((await call('fleet_kill', 'names=["ann"]')).agents).toMatchObject([{ killed: true }]);
});
