/** The tools with which the model starts other conversations. */
import * as z from 'zod';
import { MAX_TEXT_BYTES } from '../base/limits.ts';
import { NO_USAGE } from './conversations/log.ts';
import { createConversation } from './conversations/store.ts';
import type { CoderEvent } from './events.ts';
import { runLoop } from './loop.ts';
import { defineTool, type Tool, type ToolResult } from './tools/tool.ts';
import { addMessage, type Turn } from './turn.ts';

/** A child may spawn children of its own, but grandchildren may not. */
const MAX_DEPTH = 2;

async function runChild(parent: Turn, task: string): Promise<ToolResult> {
  const conversation = await createConversation(
    parent.runtime.paths,
    parent.cwd,
    parent.conversation.header.id,
  );
  const { id } = conversation.header;
  const emit = (event: CoderEvent) => {
    if (event.type === 'child' || event.type === 'notice') return parent.emit(event);
    parent.emit({ type: 'child', id, task: parent.runtime.redact(task), event });
    if (event.type !== 'call-start' && event.type !== 'call-end') return;
    // A child's calls are repeated among its parent's, for front ends that show a single stream.
    parent.emit({ ...event, call: { ...event.call, child: event.call.child ?? id } });
  };
  try {
    const child: Turn = { ...parent, conversation, depth: parent.depth + 1, emit };
    const { id: messageId } = addMessage(child, { role: 'user', text: task });
    const { stop, text, problem } = await runLoop(child);
    const usage = conversation.thread.usage ?? NO_USAGE;
    emit({ type: 'turn-end', result: { stop, text, problem, messageId, usage, denied: [] } });
    if (stop === 'end') return { text };
    return {
      isError: true,
      text: `The child stopped early (${problem?.message ?? stop}). Its last words: ${text || 'none'}`,
    };
  } finally {
    await conversation.release();
  }
}

const task = z.string().trim().min(1).max(MAX_TEXT_BYTES);

export function childTools(turn: Turn): Tool[] {
  const spawn = defineTool({
    name: 'spawn_agent',
    description:
      'Give a self-contained task to a child agent, which works in the same folder with a fresh context, and get its final answer.',
    // Calls of kind `other` run one at a time, which children must, because they share the work folder.
    kind: 'other',
    // Spawning is allowed in plan mode, because the child is held to that mode too.
    fitsPlan: true,
    input: z.object({
      task: task.describe('All that it needs to know. It sees nothing of this conversation.'),
    }),
    prepare: (input) => ({
      title: `child agent: ${input.task.slice(0, 80)}`,
      run: () => runChild(turn, input.task),
    }),
  });
  const thread = defineTool({
    name: 'create_thread',
    description:
      'Set a side matter aside as a new, separate conversation for the user to take up. It does not run, and nothing comes back.',
    kind: 'think',
    input: z.object({
      title: z.string().trim().min(1).max(200),
      prompt: task.optional().describe('Its first message'),
    }),
    prepare: ({ title, prompt }) => ({
      title: `new conversation: ${title}`,
      async run() {
        const conversation = await createConversation(turn.runtime.paths, turn.cwd);
        try {
          conversation.append({ type: 'settings', title, model: turn.model.id });
          if (prompt)
            addMessage({ runtime: turn.runtime, conversation, emit() {} }, { role: 'user', text: prompt });
          return {
            text: `Created. The user can take it up with: muster ask --resume ${conversation.header.id}`,
          };
        } finally {
          await conversation.release();
        }
      },
    }),
  });
  return turn.depth < MAX_DEPTH ? [spawn, thread] : [thread];
}
