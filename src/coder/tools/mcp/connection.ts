import { Client, type Tool as McpTool, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { version } from '../../../../package.json';
import type { Place } from '../../../base/env.ts';
import { MusterError, toProblem } from '../../../base/error.ts';
import { uniqueId } from '../../../base/files.ts';
import {
  endProcesses,
  identity,
  listProcesses,
  type Process,
  withDescendants,
} from '../../../base/processes.ts';
import { lastLines } from '../../../base/text/words.ts';

export type McpServer = { name: string } & (
  | { command: string; args: string[]; env: Record<string, string> }
  | { url: string; headers: Record<string, string> }
);

export type McpConnection = { client: Client; tools: McpTool[]; close(): Promise<void> };

/** This variable marks a server's processes, so that they can be found even after their parent has exited. */
const MARK = 'MUSTER_MCP_SERVER';
const START_TIMEOUT_MS = 30_000;
const GOODBYE_TIMEOUT_MS = 2000;
const KEPT_STDERR_CHARACTERS = 1000;
const QUOTED_STDERR_LINES = 5;

function transportFor(server: McpServer, { cwd, env }: Place) {
  if ('url' in server) {
    return new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
    });
  }
  const inherited = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value]],
  );
  return new StdioClientTransport({
    command: server.command,
    args: server.args,
    env: { ...Object.fromEntries(inherited), ...server.env },
    cwd,
    stderr: 'pipe',
  });
}

/**
 * Finds a server's remaining processes. The SDK ends only the one that it started, which is often a wrapper such as
 * npx. `family` is what descended from that one, since on macOS not every process shows its mark.
 */
function leftBehind(table: Process[], mark: string, family: Set<string>): Process[] {
  const ourGroup = table.find(({ pid }) => pid === process.pid)?.group;
  // A process that has left the process group, such as a tmux server, is meant to outlive the MCP server.
  return table.filter(
    (entry) => entry.group === ourGroup && (family.has(identity(entry)) || entry.variable(MARK) === mark),
  );
}

async function disconnect(
  client: Client,
  transport: ReturnType<typeof transportFor>,
  mark: string,
): Promise<void> {
  if (transport instanceof StreamableHTTPClientTransport) {
    // If the server doesn't answer the request to end the session, closing the client aborts that request.
    const timer = setTimeout(() => void client.close(), GOODBYE_TIMEOUT_MS);
    await transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    return client.close();
  }
  const family = new Set(withDescendants(listProcesses(), ({ pid }) => pid === transport.pid).map(identity));
  await client.close();
  await endProcesses((table) => leftBehind(table, mark, family));
}

/** Starts or connects to a server, and lists its tools. On failure, the error's `output` is the end of its stderr. */
export async function connectMcp(
  server: McpServer,
  place: Place,
  signal: AbortSignal,
): Promise<McpConnection> {
  const mark = uniqueId();
  const transport = transportFor(server, { ...place, env: { ...place.env, [MARK]: mark } });
  const client = new Client({ name: 'muster', version });
  const close = () => disconnect(client, transport, mark);
  let stderr = '';
  if (transport instanceof StdioClientTransport) {
    transport.stderr?.on('data', (chunk) => {
      stderr = `${stderr}${chunk}`.slice(-KEPT_STDERR_CHARACTERS);
    });
  }
  try {
    const options = { signal, timeout: START_TIMEOUT_MS };
    await client.connect(transport, options);
    const { tools } = await client.listTools(undefined, options);
    return { client, tools, close };
  } catch (error) {
    await close();
    throw new MusterError('failed', toProblem(error).message, {
      output: lastLines(stderr, QUOTED_STDERR_LINES),
    });
  }
}
