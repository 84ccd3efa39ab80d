import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { MusterError, toProblem } from '../../../base/error.ts';
import { count } from '../../../base/text/words.ts';
import { withoutKeys } from '../../base/keys.ts';
import type { BaseRuntime } from '../../base/runtime.ts';
import { clip, MAX_RESULT_CHARS } from '../bounds.ts';
import type { Tool } from '../tool.ts';
import { connectMcp, type McpConnection, type McpServer } from './connection.ts';
import { claimName } from './names.ts';

export type McpTools = {
  tools: Tool[];
  /** Messages for the user about servers that did not start and tools that were left out. */
  warnings: string[];
  close(): Promise<void>;
};

/** OpenAI accepts 128 tools in a request, and the standard tools need some of those. */
const MAX_TOOLS = 100;
const MAX_DESCRIPTION_CHARACTERS = 2000;
/** How long a call may go without a result or a report of progress. */
const CALL_TIMEOUT_MS = 10 * 60_000;

const argumentsSchema = z.record(z.string(), z.unknown());
const branchesSchema = z.array(z.object({ properties: argumentsSchema.optional() })).catch([]);

/**
 * Flattens a tool's schema. Providers refuse the whole request if a schema has no properties, or has alternatives at
 * its top level. The server still checks each call against the original schema.
 */
function parametersOf({ inputSchema }: McpTool): Record<string, unknown> {
  const { $schema, anyOf, oneOf, allOf, not, properties, ...rest } = inputSchema;
  const branches = [anyOf, oneOf, allOf].flatMap((list) => branchesSchema.parse(list));
  return {
    ...rest,
    properties: Object.assign({}, ...branches.map((branch) => branch.properties), properties),
  };
}

function blockText(block: CallToolResult['content'][number]): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[${block.name}](${block.uri})`;
  if (block.type !== 'resource') return `[${block.mimeType} left out]`;
  return 'text' in block.resource ? block.resource.text : `[binary ${block.resource.uri} left out]`;
}

function resultText({ content, structuredContent }: CallToolResult): string {
  return content.map(blockText).join('\n') || JSON.stringify(structuredContent) || '(no output)';
}

function wrap(server: string, { client }: McpConnection, tool: McpTool, taken: Set<string>): Tool {
  const fullName = `mcp__${server}__${tool.name}`;
  return {
    name: claimName(fullName, taken),
    description: clip(tool.description || tool.title || tool.name, MAX_DESCRIPTION_CHARACTERS),
    parameters: parametersOf(tool),
    // A server's claim that a tool only reads is not relied on.
    kind: 'other',
    async prepare(input, { runtime, signal }) {
      const parsed = argumentsSchema.safeParse(input);
      if (!parsed.success) throw new MusterError('usage', 'The arguments must be a JSON object.');
      const options = { signal, timeout: CALL_TIMEOUT_MS, resetTimeoutOnProgress: true, onprogress() {} };
      const report = (text: string, isError: boolean) => ({
        text: clip(runtime.redact(text), MAX_RESULT_CHARS, 'call it again, and ask for less'),
        isError,
      });
      return {
        title: `${server}: ${tool.name}`,
        action: { type: 'tool', name: fullName },
        async run() {
          try {
            const result = await client.callTool({ name: tool.name, arguments: parsed.data }, options);
            return report(resultText(result), result.isError === true);
          } catch (error) {
            signal.throwIfAborted();
            return report(`The MCP server ${server} failed: ${toProblem(error).message}`, true);
          }
        },
      };
    },
  };
}

/** Connects to MCP servers and wraps their tools for the coder. A server that does not start only causes a warning. */
export async function openMcpTools(
  runtime: BaseRuntime,
  cwd: string,
  servers: readonly McpServer[],
  signal: AbortSignal,
): Promise<McpTools> {
  const place = { cwd, env: withoutKeys(runtime) };
  const warnings: string[] = [];
  const attempts = servers.map(async (server) => {
    try {
      return [{ name: server.name, connection: await connectMcp(server, place, signal) }];
    } catch (error) {
      const { message, output } = toProblem(error);
      const warning = `The MCP server ${server.name} did not start: ${message}\n${output ?? ''}`;
      warnings.push(clip(runtime.redact(warning.trim()), MAX_DESCRIPTION_CHARACTERS));
      return [];
    }
  });
  const started = (await Promise.all(attempts)).flat();
  const taken = new Set<string>();
  const tools: Tool[] = [];
  for (const { name, connection } of started) {
    const kept = connection.tools.slice(0, MAX_TOOLS - tools.length);
    tools.push(...kept.map((tool) => wrap(name, connection, tool, taken)));
    const left = connection.tools.length - kept.length;
    if (left > 0)
      warnings.push(
        `Left out ${count(left, 'tool')} of the MCP server ${name}: the limit is ${MAX_TOOLS} in all.`,
      );
  }
  return {
    tools,
    warnings,
    close: async () => void (await Promise.allSettled(started.map(({ connection }) => connection.close()))),
  };
}
