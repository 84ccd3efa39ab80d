import type { McpServer } from '@agentclientprotocol/sdk';
import type { CoderRuntime } from '../coder/runtime.ts';
import type { McpTools } from '../coder/tools/mcp/tools.ts';

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

const isSse = (server: McpServer) => 'type' in server && server.type === 'sse';

/**
 * Starts the MCP servers that a client names, and gives their tools. The MCP SDK is loaded only if there is a
 * server.
 */
export async function suppliedTools(
  runtime: CoderRuntime,
  cwd: string,
  supplied: readonly McpServer[],
  signal: AbortSignal,
): Promise<McpTools> {
  const refused = supplied
    .filter(isSse)
    .map(({ name }) => `The MCP server ${name} was left out: it uses SSE, and muster takes stdio and http.`);
  const servers = supplied
    .filter((server) => !isSse(server))
    .map((server) =>
      'url' in server
        ? { name: server.name, url: server.url, headers: byName(server.headers) }
        : { name: server.name, command: server.command, args: server.args, env: byName(server.env) },
    );
  if (servers.length === 0) return { tools: [], warnings: refused, close: async () => {} };
  const { openMcpTools } = await import('../coder/tools/mcp/tools.ts');
  const opened = await openMcpTools(runtime, cwd, servers, signal);
  return { ...opened, warnings: [...refused, ...opened.warnings] };
}
