/** The calls and topics behind the page's Conversations view. */
import * as z from 'zod';
import { MusterError, toProblem } from '../../base/error.ts';
import { chooseModel } from '../../coder/models/choose.ts';
import { listModels } from '../../coder/models/list.ts';
import { runtimeFor } from '../../conversation/coder-runtime.ts';
import { parseCommand } from '../../conversation/slash-commands.ts';
import { checkText, parseInput } from '../../fleet/input.ts';
import { type Steer, steerSchema } from '../../socket/protocol.ts';
import { call, follow } from '../../socket/socket.ts';
import { applyUpdate, type Item, type View } from '../../socket/view.ts';
import { answerWorker } from '../../team/builtin-worker.ts';
import { type Activity, watchWorker } from '../../team/watch-worker.ts';
import { type ConversationList, watchConversations } from './conversation-list.ts';
import { readPermitted, socketOf, watchConversation } from './conversation-view.ts';
import type { Call, Topic, WebContext } from './define.ts';
import { completeFolder, expandFolder } from './folders.ts';
import { type ConversationUpdate, foldActivity, foldConversation, type MemberActivity } from './protocol.ts';
import { insideRoots, outsideRoots } from './scope.ts';

const MAX_PATH_CHARS = 4096;

const idInput = z.object({ id: z.string().regex(/^\w{1,64}$/, 'that is not the id of a conversation') });
const folderInput = z.object({ folder: z.string().max(MAX_PATH_CHARS) });
const steerInput = idInput.extend({ request: steerSchema });
const memberInput = idInput.extend({ kind: z.enum(['worker', 'child']), member: z.string() });

type Id = z.input<typeof idInput>;
type Folder = z.input<typeof folderInput>;

const cwdOf = (ctx: WebContext, id: string) => readPermitted(ctx, id).header.cwd;

function requireSocket(ctx: WebContext, id: string): string {
  const socket = socketOf(ctx, id);
  if (socket) return socket;
  throw new MusterError('failed', `The conversation ${id} is not open.`);
}

/** Refuses a slash command, because text such as `/key openai sk-…` would go to the model and into the log. */
function refuseCommand(text: string): void {
  const command = parseCommand(text);
  if (!command?.isKnown && !command?.isSecret) return;
  throw new MusterError('usage', `Commands such as /${command.meant} work only in the terminal chat.`, {
    hint: 'to send this as a message, begin it with another word',
  });
}

/** Passes a request to a conversation. A message or a setting first opens a stored conversation in this server. */
async function steerConversation(ctx: WebContext, input: Id & { request: Steer }): Promise<void> {
  const { id, request } = parseInput(steerInput, input);
  if (request.type === 'prompt') {
    checkText(request.text, 'message');
    refuseCommand(request.text);
  }
  if (!socketOf(ctx, id)) {
    const cwd = cwdOf(ctx, id);
    if (request.type === 'answer' && request.worker !== undefined)
      return answerWorker({ ...ctx, cwd }, request.worker, request.request, request.answer);
    if (request.type === 'prompt' || request.type === 'configure')
      await ctx.conversations.open({ cwd, resume: id });
  }
  await call(requireSocket(ctx, id), request);
}

function openConversation(ctx: WebContext, input: Folder): Promise<string> {
  const folder = expandFolder(ctx, parseInput(folderInput, input).folder);
  const cwd = insideRoots(ctx.roots, folder);
  if (!cwd) throw outsideRoots(ctx.roots, folder);
  return ctx.conversations.open({ cwd });
}

/** Lists the usable models. If the conversation's own model can't be used, `problem` says why. */
async function models(ctx: WebContext, input: Id) {
  const { header, thread } = readPermitted(ctx, parseInput(idInput, input).id);
  const runtime = await runtimeFor(ctx, header.cwd);
  const [usable, problem] = await Promise.all([
    listModels(runtime),
    chooseModel(runtime, thread.settings.model || undefined).then(() => undefined, toProblem),
  ]);
  return { ids: usable.map(({ id }) => id), problem };
}

const conversations: Topic<undefined, ConversationList> = {
  run: (ctx, _, send) => watchConversations(ctx, send),
};

const conversation: Topic<Id, ConversationUpdate> = {
  run: (ctx, input, send) => watchConversation(ctx, parseInput(idInput, input).id, send),
  fold: foldConversation,
};

const member: Topic<z.input<typeof memberInput>, MemberActivity> = {
  async run(ctx, input, send) {
    const { id, kind, member: name } = parseInput(memberInput, input);
    let sent: Item[] = [];
    function show(activity: Activity): void {
      const items = activity.type === 'conversation' ? [...activity.items] : [];
      const changed = items.findIndex((item, n) => item !== sent[n]);
      const from = changed < 0 ? items.length : changed;
      sent = items;
      send(activity.type === 'screen' ? activity : { type: 'conversation', from, items: items.slice(from) });
    }
    if (kind === 'worker') return watchWorker({ ...ctx, cwd: cwdOf(ctx, id) }, name, show);
    let view: View | undefined;
    await follow(
      requireSocket(ctx, id),
      (update) => {
        view = applyUpdate(view, update);
        if (view && update.type !== 'status') show({ type: 'conversation', items: view.items });
      },
      { signal: ctx.signal, child: name },
    );
  },
  fold: foldActivity,
};

export const CONVERSATION_CALLS = {
  folders: (ctx: WebContext, input: Folder) => completeFolder(ctx, parseInput(folderInput, input).folder),
  openConversation,
  steerConversation,
  closeConversation: (ctx: WebContext, input: Id) => ctx.conversations.close(parseInput(idInput, input).id),
  models,
} satisfies Record<string, Call>;

export const CONVERSATION_TOPICS = { conversations, conversation, member };
