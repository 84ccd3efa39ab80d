/** The messages of a conversation, in a form that belongs to no provider. */
import * as z from 'zod';

/** `arguments` is the model's own JSON text, which may be malformed. */
const toolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });

/**
 * The version of a file that a call read or wrote. `lines` is the range that was read, and is absent after a write,
 * when the model knows the whole file.
 */
const fileVersion = z.object({
  path: z.string(),
  digest: z.string(),
  lines: z.object({ first: z.number(), last: z.number(), total: z.number() }).optional(),
});

const callResult = z.object({
  text: z.string(),
  isError: z.boolean(),
  /** Why the call was not allowed, in words for the user. `text` says so in words for the model. */
  denial: z.string().optional(),
  /** How the call was shown to the user, kept so that it is shown the same way when the conversation is reopened. */
  shown: z.object({ title: z.string(), kind: z.string(), patch: z.string().optional() }).optional(),
  seen: fileVersion.optional(),
});

/** The results of reading the files that a message names with @. */
export const attachmentsSchema = z.array(callResult.extend({ path: z.string() }));

/** The parts of the system prompt that come from files: AGENTS.md, the list of skills, and the notes. */
export const instructionsSchema = z.object({ project: z.string(), skills: z.string(), notes: z.string() });

const user = z.object({
  role: z.literal('user'),
  text: z.string(),
  attachments: attachmentsSchema.optional(),
});

const assistant = z.object({
  role: z.literal('assistant'),
  text: z.string(),
  reasoning: z.string().optional(),
  toolCalls: z.array(toolCall),
  /** Data that the same model must get back unchanged, such as signed thinking. Other models are not given it. */
  native: z.object({ model: z.string(), data: z.unknown() }).optional(),
  /** The model refused the signed thinking in the messages before this one, so it is not given that again. */
  voidsThinkingOf: z.string().optional(),
});

const tool = callResult.extend({ role: z.literal('tool'), callId: z.string(), name: z.string() });

const stored = { id: z.string() };

export const storedMessageSchema = z.discriminatedUnion('role', [
  user.extend(stored),
  assistant.extend(stored),
  tool.extend(stored),
]);

export type FileVersion = z.infer<typeof fileVersion>;
export type Instructions = z.infer<typeof instructionsSchema>;
export type CallResult = z.infer<typeof callResult>;
export type ToolCall = z.infer<typeof toolCall>;
export type AssistantMessage = z.infer<typeof assistant>;
type ToolMessage = z.infer<typeof tool>;

/** An assistant message is followed directly by one result for each of its calls. Two user messages may be adjacent. */
export type Message = z.infer<typeof user> | AssistantMessage | ToolMessage;

/** Servers refuse a history that has a reply with neither words nor calls. */
export const isEmptyReply = (message: Message) =>
  message.role === 'assistant' && message.text.trim() === '' && message.toolCalls.length === 0;

export type StoredMessage = z.infer<typeof storedMessageSchema>;
