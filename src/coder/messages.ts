import * as z from 'zod';

/** `arguments` is the model's own JSON text, which may be malformed. */
const toolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });

/** A file as a call read it or left it. `lines` is the part that was read; after a write, all of it is known. */
const seen = z.object({
  path: z.string(),
  digest: z.string(),
  lines: z.object({ first: z.number(), last: z.number(), total: z.number() }).optional(),
});

const callResult = z.object({
  text: z.string(),
  isError: z.boolean(),
  /** How the call looked to the user, so that it looks the same when the conversation is opened again. */
  shown: z.object({ title: z.string(), kind: z.string(), patch: z.string().optional() }).optional(),
  seen: seen.optional(),
});

/** What was read of the files that a message names with @. */
export const attachmentsSchema = z.array(callResult.extend({ path: z.string() }));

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
  /** What a provider needs back word for word, such as signed thinking. Other models ignore it. */
  native: z.object({ model: z.string(), data: z.unknown() }).optional(),
});

const tool = callResult.extend({ role: z.literal('tool'), callId: z.string(), name: z.string() });

const stored = { id: z.string() };

export const storedMessageSchema = z.discriminatedUnion('role', [
  user.extend(stored),
  assistant.extend(stored),
  tool.extend(stored),
]);

export type Seen = z.infer<typeof seen>;
export type CallResult = z.infer<typeof callResult>;
export type ToolCall = z.infer<typeof toolCall>;
export type AssistantMessage = z.infer<typeof assistant>;
export type ToolMessage = z.infer<typeof tool>;

/** Each call of an assistant message is followed at once by its one result. Two user messages may be adjacent. */
export type Message = z.infer<typeof user> | AssistantMessage | ToolMessage;

export type StoredMessage = z.infer<typeof storedMessageSchema>;
