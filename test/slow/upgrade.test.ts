import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { confineChromium, serveSite } from '../support/browser.ts';
import { call, coderScene } from '../support/coder.ts';
import { connect } from '../support/mcp-client.ts';
import { CLI } from '../support/sandbox.ts';

/** A running `muster mcp` whose installed files have all been deleted. */
async function orphanedServer(box) {
  const installed = path.join(box.root, 'installed');
  fs.cpSync(path.dirname(CLI), installed, { recursive: true });
  const server = await connect(box, [], path.join(installed, 'cli.js'));
  fs.rmSync(installed, { recursive: true });
  return server;
}

test('a process whose build is deleted still loads the agent, a provider and the browser', async (context) => {
  const site = await serveSite({ '/': '<h1>Hello</h1>' });
  const { box, model } = await coderScene(
    ({ messages }) =>
      messages.at(-1).role === 'tool'
        ? { text: 'done' }
        : { calls: [call('browser_open', { url: site.url() })] },
    { config: 'autonomy: full' },
  );
  confineChromium(context, box);
  const { ok } = await orphanedServer(box);
  const { conversation_id } = await ok('conversation_new');
  await ok('conversation_prompt', { conversation_id, prompt: 'go' });
  expect(model.requests.at(-1).messages.at(-1).text).toContain('heading "Hello"');
});

test('a process whose build is deleted still starts the built-in agent', async () => {
  const { box } = await coderScene(() => ({ text: 'all done' }));
  const { ok } = await orphanedServer(box);
  await ok('fleet_start', { prompt: 'go', agents: 'builtin' });
  await ok('fleet_wait');
  expect((await ok('fleet_list')).agents).toMatchObject([{ outcome: 'finished', lastMessage: 'all done' }]);
});
