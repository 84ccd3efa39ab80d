/** What runs in the window of an agent whose program is `builtin`: the chat, which reports its state to the fleet. */

import fs from 'node:fs';
import { Command } from 'commander';
import { appendEvent, payloadsOf, readEvents, transcriptFile } from '../agents/events.ts';
import { tidyMessage } from '../agents/last-message.ts';
import { programFolder } from '../agents/sandboxed/plan.ts';
import { ignoring } from '../base/error.ts';
import { readIfExists } from '../base/files.ts';
import { runChat } from '../chat/chat.ts';
import { type Conversations, openConversations } from '../chat/current-conversation.ts';
import { addUsage, NO_USAGE } from '../coder/conversations/log.ts';
import { forkConversation, readConversation } from '../coder/conversations/store.ts';
import type { OpenConversation } from '../conversation/open.ts';
import type { Context } from '../fleet/context.ts';
import { SANDBOX_VARIABLE } from '../sandbox/workspace.ts';
import { type CoderState, coderStateSchema } from '../socket/protocol.ts';
import { pathsAround, resolvePaths } from '../state/paths.ts';
import { oneLine, visible } from '../ui/escape.ts';
import { PLAIN } from '../ui/terminal.ts';
import { createTranscript } from '../ui/transcript.ts';
import type { App } from './app.ts';
import { addCoderOptions, type CoderFlags } from './coder-options.ts';

type Options = CoderFlags & { promptFile: string; events: string; fork?: string };

const UNKNOWN_USAGE = { inputTokens: null, outputTokens: null, costUsd: null };

/** Skips a write that fails because the disk is full, or because a kill is deleting the agent's folder. */
const ifPossible = (write: () => void) => ignoring(['ENOENT', 'ENOSPC'], write);

function storedUsage({ paths }: Context, id: string): CoderState['usage'] {
  try {
    return readConversation(paths, id).thread.usage ?? NO_USAGE;
  } catch {
    return UNKNOWN_USAGE;
  }
}

/** Reports the agent's state to the fleet, with the usage of all its conversations, in this launch and earlier ones. */
function reporter(ctx: Context, dir: string): (state: CoderState) => void {
  const earlier = payloadsOf(readEvents(dir), 'state', coderStateSchema).map((state) => state.conversation);
  const spent = new Map([...new Set(earlier)].map((id) => [id, storedUsage(ctx, id)]));
  return (state) => {
    spent.set(state.conversation, state.usage);
    const usage = [...spent.values()].reduce(addUsage);
    ifPossible(() => appendEvent(dir, 'state', { ...state, usage }));
  };
}

/** Logs each reply of the model, from which the fleet reads the agent's last message. */
function reportReplies(conversations: Conversations, dir: string): void {
  function follow({ coder }: OpenConversation): void {
    coder.on((event) => {
      if (event.type !== 'message' || event.message.role !== 'assistant') return;
      const text = tidyMessage(event.message.text);
      if (text) ifPossible(() => appendEvent(dir, 'said', { text }));
    });
  }
  follow(conversations.current);
  conversations.onSwitch(follow);
}

function transcribe(conversations: Conversations, write: (text: string) => void): void {
  function follow({ coder, watch }: OpenConversation): void {
    const { model, autonomy } = coder.settings;
    write(`${oneLine(`${model}, autonomy ${autonomy}, conversation ${coder.id}`)}\n`);
    coder.on(createTranscript({ words: write, activity: write }, PLAIN));
    coder.on((event) => {
      if (event.type === 'message' && event.message.role === 'user')
        write(visible(`> ${event.message.text}\n`));
      if (event.type === 'turn-end' && event.result.problem)
        write(visible(`error: ${event.result.problem.message}\n`));
    });
    let asked: string | undefined;
    watch((update) => {
      const [request] = update.type === 'status' ? update.status.requests : [];
      if (!request || request.id === asked) return;
      asked = request.id;
      write(visible(`Allow? ${request.summary}\n`));
    });
  }
  follow(conversations.current);
  conversations.onSwitch(follow);
}

export async function runBuiltin({ ctx: outer, terminal }: App, args: string[]): Promise<number> {
  const options = addCoderOptions(new Command().exitOverride())
    .requiredOption('--prompt-file <path>')
    .requiredOption('--events <dir>')
    .option('--fork <id>')
    .parse(args, { from: 'user' })
    .opts<Options>();
  const paths = outer.env[SANDBOX_VARIABLE]
    ? resolvePaths({ ...outer.env, XDG_DATA_HOME: programFolder(options.events) })
    : pathsAround(options.events, outer.env);
  const ctx = { ...outer, paths };
  const first = fs.readFileSync(options.promptFile, 'utf8');
  const transcript = transcriptFile(options.events);
  // The file is emptied, because in a sandbox it can't be removed.
  ifPossible(() => fs.truncateSync(transcript));
  let onReady: (submit: (text: string) => void) => void = () => {};
  const composer = new Promise<(text: string) => void>((resolve) => {
    onReady = resolve;
  });
  const conversations = await openConversations(ctx, {
    ...options,
    resume: options.fork ? await forkConversation(ctx.paths, options.fork, ctx.cwd) : options.resume,
    cwd: ctx.cwd,
    onState: reporter(ctx, options.events),
    onInput: async (text) => void (await composer)(text),
  });
  try {
    transcribe(conversations, (text) =>
      ifPossible(() => fs.appendFileSync(transcript, text, { mode: 0o600 })),
    );
    reportReplies(conversations, options.events);
    if (first !== '' && !ctx.signal.aborted) conversations.current.prompt(first);
    await runChat({ ctx, terminal, conversations, onReady });
  } finally {
    await conversations.close();
    // The chat has cleared its screen, so the transcript is printed for `muster logs` to find in the window.
    terminal.streams.stdout.write(readIfExists(transcript) ?? '');
  }
  return 0;
}
