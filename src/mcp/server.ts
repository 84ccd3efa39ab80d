/**
 * This folder is `muster mcp`, a Model Context Protocol server. This file serves the tools, which `fleet-tools.ts`
 * derives from the operations and `conversation-tools.ts` builds on the built-in agent.
 */
import type { Readable, Writable } from 'node:stream';
import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { version } from '../../package.json';
import { toProblem } from '../base/error.ts';
import { ConversationRegistry } from '../conversation/registry.ts';
import type { Context } from '../fleet/context.ts';
import { shorten } from './bound.ts';
import { conversationTools } from './conversation-tools.ts';
import type { Conversations } from './conversations.ts';
import { FLEET_TOOLS } from './fleet-tools.ts';
import { toResult } from './result.ts';
import type { Call, McpTool, Policy } from './tool.ts';
import { Transport } from './transport.ts';

const MAX_PROGRESS_LENGTH = 400;

const INSTRUCTIONS = [
  'muster runs coding agents. Every tool takes work_dir, the absolute path of the project.',
  'The fleet_ tools run several at once, each in its own git worktree: fleet_start, then fleet_wait, then fleet_compare or fleet_diff, then fleet_checkpoint for the work to keep, and fleet_kill.',
  'Only the user can answer an agent that is waiting, with `muster approve`, `muster deny`, `muster answer` or `muster attach`.',
  "The conversation_ tools talk to muster's built-in agent, which works in work_dir itself.",
  'Hints are written for the command line: `muster prompt` is fleet_start, and a flag such as --dry-run is the input dry_run.',
].join(' ');

async function answer(
  base: Call,
  tool: McpTool,
  input: unknown,
  { mcpReq }: ServerContext,
): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  const warnings = new Set<string>();
  let progress = 0;
  let isOver = false;
  const call: Call = {
    ...base,
    // The SDK aborts this signal on cancellation, and also when the connection closes.
    signal: mcpReq.signal,
    warn: (message) => (isOver ? base.warn(message) : warnings.add(message)),
    progress(message) {
      if (progressToken === undefined || isOver || mcpReq.signal.aborted) return;
      const params = { progressToken, progress: ++progress, message: shorten(message, MAX_PROGRESS_LENGTH) };
      // A notification fails only if the client has gone, and that cancels the call anyway.
      mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
    },
  };
  const outcome = await tool.run(call, input).catch((error) => ({ problems: [toProblem(error)] }));
  isOver = true;
  return toResult(outcome, [...warnings]);
}

/** Serves until the input ends or `ctx.signal` aborts, then cancels the calls and closes the conversations. */
export async function serveMcp(
  ctx: Context,
  { stdin, stdout }: { stdin: Readable; stdout: Writable },
  policy: Policy,
): Promise<void> {
  const base = { ...ctx, attended: false, policy };
  const report = (error: unknown) => ctx.warn(toProblem(error).message);
  const conversations: Conversations = new ConversationRegistry();
  const tools = [...conversationTools(conversations), ...FLEET_TOOLS];
  const running = new Set<Promise<unknown>>();

  // The SDK calls this twice for a client that tries the newer handshake first, so it must keep no state.
  function createServer(): McpServer {
    const server = new McpServer(
      { name: 'muster', version },
      { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
    );
    for (const tool of tools) {
      const { name, description, annotations, schema } = tool;
      server.registerTool(name, { description, annotations, inputSchema: schema }, (input, request) => {
        const result = answer(base, tool, input, request).finally(() => running.delete(result));
        running.add(result);
        return result;
      });
    }
    return server;
  }

  await new Promise<void>((resolve) => {
    const transport = new Transport(stdin, stdout, resolve);
    const connection = serveStdio(createServer, { transport, onerror: report });
    const close = () => void connection.close().catch(report);
    if (ctx.signal.aborted) close();
    else ctx.signal.addEventListener('abort', close);
  });
  await Promise.allSettled([conversations.closeAll().catch(report), ...running]);
}
