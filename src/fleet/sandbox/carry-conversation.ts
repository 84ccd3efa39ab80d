/** A sandboxed fork can't see the conversation that it is to go on from, so it gets a copy in its own folder. */
import path from 'node:path';
import { BUILTIN } from '../../agents/programs/builtin.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { programFolder } from '../../agents/sandboxed/plan.ts';
import { makePrivateDir } from '../../base/files.ts';
import { conversationFile } from '../../coder/conversations/store.ts';
import { putFile, readWithin } from '../../sandbox/agent-folder.ts';
import type { Agent } from '../../state/record.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import type { Context } from '../context.ts';
import { coderPathsOf } from './builtin.ts';

/** Where the conversation is, and the name that it must have in a program's folder. */
function locate(ctx: Context, source: Agent, conversation: string) {
  const { adapter } = source.program;
  if (adapter !== BUILTIN) return findAdapter(adapter)?.conversationFile?.(adapterRecordsOf(ctx, source));
  const paths = coderPathsOf(ctx, source);
  const file = conversationFile(paths, conversation);
  return { file, name: path.relative(path.dirname(paths.data), file) };
}

/** Returns the fork's name for the conversation, or undefined if it can't be copied. */
export function carryConversation(
  ctx: Context,
  source: Agent,
  fork: Agent,
  conversation: string,
): string | undefined {
  const found = locate(ctx, source, conversation);
  const trusted = source.sandbox ? programFolder(ctx.paths.agent(source.id)) : '/';
  const content = found && readWithin(trusted, found.file);
  if (!content) return undefined;
  const folder = programFolder(ctx.paths.agent(fork.id));
  makePrivateDir(folder);
  putFile(folder, found.name, content);
  return conversation === found.file ? path.join(folder, found.name) : conversation;
}
