import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { CLI } from './sandbox.ts';

/** The SDK's client on the built `muster mcp`, which stands outside the repository. */
export async function connect(box, flags = [], cli = CLI) {
  const client = new Client({ name: 'test', version: '1' });
  const args = [cli, 'mcp', ...flags];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: box.env, cwd: box.home }),
  );
  onTestFinished(() => client.close());
  const call = (name, input = {}, options = {}) =>
    client.callTool({ name, arguments: { work_dir: box.repo.dir, ...input } }, options);
  return {
    client,
    call,
    /** The structured content of a call that must succeed. */
    async ok(...args) {
      const result = await call(...args);
      expect(result.isError, result.content[0].text).toBeFalsy();
      expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
      return result.structuredContent;
    },
    /** The text of a call that must fail. */
    async refused(...args) {
      const result = await call(...args);
      expect(result.isError, JSON.stringify(args)).toBe(true);
      return result.content[0].text;
    },
  };
}

/** The built `muster mcp` with no client, for tests of the bytes on its streams. */
export function connectRaw(box, env = {}) {
  const child = execa(process.execPath, [CLI, 'mcp'], {
    cwd: box.home,
    env: { ...box.env, ...env },
    extendEnv: false,
    reject: false,
  });
  const chunks = [];
  child.stdout.on('data', (chunk) => chunks.push(chunk));
  const output = () => Buffer.concat(chunks).toString();
  /** Throws if a line is not JSON. */
  const messages = () =>
    output()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const frame = (message) => Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const params = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'raw', version: '1' },
  };
  child.stdin.write(frame({ id: 0, method: 'initialize', params }));
  child.stdin.write(frame({ method: 'notifications/initialized' }));
  return {
    child,
    output,
    messages,
    frame,
    toolCall: (id, name, input) =>
      frame({
        id,
        method: 'tools/call',
        params: { name, arguments: { work_dir: box.repo.dir, ...input }, _meta: { progressToken: id } },
      }),
    async reply(id) {
      const find = () => messages().find((message) => message.id === id);
      await expect.poll(find).toBeDefined();
      return find().result;
    },
  };
}
