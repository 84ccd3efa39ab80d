/** The `conversation_` tools, through which a client talks to the built-in agent. */
import * as z from 'zod';
import type { Problem } from '../base/error.ts';
import { count } from '../base/text/words.ts';
import type { Coder } from '../coder/coder.ts';
import { listConversations } from '../coder/conversations/store.ts';
import type { Asker, TurnResult } from '../coder/events.ts';
import type { StoredMessage } from '../coder/messages.ts';
import type { OpenConversation } from '../conversation/open.ts';
import { checkText } from '../fleet/input.ts';
import { type Conversations, closeConversation, getConversation, inTurn } from './conversations.ts';
import type { ToolOutcome } from './result.ts';
import { type Call, defineTool, HOW_TO_ALLOW, type McpTool, offsetInput, policyInput } from './tool.ts';

const DEFAULT_MESSAGES = 20;

const id = z.string().min(1).describe('From conversation_new, conversation_prompt or conversation_list');

const choices = {
  model: z.string().optional().describe('PROVIDER/NAME, such as openai/gpt-5. Default: from config'),
  profile: z.string().optional().describe("A profile of the user's config"),
};

const describe = (coder: Coder) => ({
  conversation_id: coder.id,
  work_dir: coder.cwd,
  title: coder.title,
  ...coder.settings,
});

/** Leaves out of a reply the model's reasoning, and the parts that only its provider can read. */
function toView(message: StoredMessage) {
  if (message.role !== 'assistant') return message;
  const { id, role, text, toolCalls } = message;
  return { id, role, text, toolCalls };
}

const CANCELLED: Problem = { kind: 'interrupted', message: 'The turn was cancelled.' };

const EARLY_STOPS: Partial<Record<TurnResult['stop'], string>> = {
  length: "The reply stopped at the model's limit on output.",
  refusal: 'The model refused to go on.',
};

async function takeTurn(
  call: Call,
  { coder, drive }: OpenConversation,
  prompt: string,
): Promise<ToolOutcome> {
  const requests: { title: string; reason: string; allowed: boolean }[] = [];
  const allowed = call.policy === 'allow';
  // The answer is never `conversation`, because that permission would outlast the call that gave it.
  const ask: Asker = async ({ call: { title }, reason }) => {
    requests.push({ title, reason, allowed });
    return allowed ? 'once' : 'deny';
  };
  const unsubscribe = coder.on((event) => {
    if (event.type === 'turn-start') call.progress(`Started a turn in the conversation ${coder.id}`);
    if (event.type === 'call-start') call.progress(event.call.title);
    if (event.type === 'notice') call.warn(event.text);
  });
  const { stop, text, usage, denied, problem } = await drive(
    (asker) => coder.prompt(prompt, asker),
    ask,
  ).finally(unsubscribe);
  if (!allowed && requests.length > 0)
    call.warn(`Rejected ${count(requests.length, 'permission request')}; ${HOW_TO_ALLOW}.`);
  if (EARLY_STOPS[stop]) call.warn(EARLY_STOPS[stop]);
  return {
    fields: { conversation_id: coder.id, stop, text, usage, denied, permission_requests: requests },
    problems: [stop === 'cancelled' ? CANCELLED : problem],
  };
}

export const conversationTools = (conversations: Conversations): McpTool[] => [
  defineTool({
    name: 'conversation_new',
    description:
      "Start an empty conversation with muster's built-in coding agent, which works in work_dir itself.",
    effect: 'adds',
    input: choices,
    async run(call, input) {
      const { coder } = await getConversation(conversations, call, undefined, input);
      return { fields: describe(coder) };
    },
  }),
  defineTool({
    name: 'conversation_prompt',
    description:
      'Give muster\'s built-in coding agent a prompt, and return its reply when the turn ends. It works in work_dir itself. What it must ask permission for is rejected and reported, unless the policy is "allow".',
    effect: 'changes',
    input: {
      prompt: z.string(),
      conversation_id: id.optional().describe('The conversation to go on with. Default: a new one'),
      ...choices,
      ...policyInput('all that the agent asks to do in this turn, shell commands included'),
    },
    async run(call, { prompt, conversation_id, model, profile }) {
      checkText(prompt, 'prompt');
      return inTurn(conversations, call, { id: conversation_id, model, profile }, (conversation) =>
        takeTurn(call, conversation, prompt),
      );
    },
  }),
  defineTool({
    name: 'conversation_list',
    description: "List the built-in agent's stored conversations for work_dir, newest first.",
    effect: 'reads',
    input: { offset: offsetInput },
    async run(call, { offset }) {
      const all = listConversations(call.paths, call.cwd).map(({ id, cwd, title, updatedAt }) => ({
        conversation_id: id,
        work_dir: cwd,
        title,
        updatedAt,
      }));
      return { fields: { total: all.length, conversations: all.slice(offset) } };
    },
  }),
  defineTool({
    name: 'conversation_load',
    description: 'Open a stored conversation, and return its settings and its latest messages.',
    effect: 'adds',
    input: {
      conversation_id: id,
      offset: z.int().min(0).optional().describe('Return the messages from this one on; 0 is the first'),
      limit: z.int().min(1).default(DEFAULT_MESSAGES).describe('How many messages to return'),
    },
    async run(call, { conversation_id, limit, offset: wanted }) {
      const { coder } = await getConversation(conversations, call, conversation_id);
      const total = coder.messages.length;
      const offset = wanted ?? Math.max(0, total - limit);
      const messages = coder.messages.slice(offset, offset + limit).map(toView);
      return { fields: { ...describe(coder), usage: coder.usage, total, offset, messages } };
    },
  }),
  defineTool({
    name: 'conversation_compact',
    description: 'Have the model summarise a conversation, so that later turns take less of its context.',
    effect: 'adds',
    input: { conversation_id: id },
    run: (call, { conversation_id }) =>
      inTurn(conversations, call, { id: conversation_id }, async ({ coder, compact }) => ({
        fields: { conversation_id: coder.id, summary: (await compact()).summary },
      })),
  }),
  defineTool({
    name: 'conversation_close',
    description: "Cancel a conversation's turns and end its background commands. It stays stored.",
    effect: 'changes',
    input: { conversation_id: id, archive: z.boolean().default(false).describe('Also hide it from lists') },
    async run(call, { conversation_id, archive }) {
      await closeConversation(conversations, call, conversation_id, archive);
      return { fields: { conversation_id, closed: true, archived: archive } };
    },
  }),
];
