/**
 * The requests that a conversation's socket takes. Each connection carries one request as a line of JSON, and
 * gets either one reply or a stream of updates.
 */

import * as z from 'zod';
import { actionSchema } from '../base/action.ts';
import { usageSchema } from './view-schema.ts';

export const steerSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('prompt'), text: z.string() }),
  /** The text is treated as if typed in the chat, where a leading / starts a command. */
  z.object({ type: z.literal('input'), text: z.string() }),
  z.object({
    type: z.literal('answer'),
    request: z.string(),
    /** Names the worker that asked, unless the conversation itself did. */
    worker: z.string().optional(),
    answer: z.enum(['once', 'conversation', 'deny']),
  }),
  z.object({ type: z.literal('cancel') }),
  z.object({
    type: z.literal('configure'),
    choices: z.object({
      model: z.string().optional(),
      profile: z.string().optional(),
      autonomy: z.enum(['ask', 'edits', 'full']).optional(),
      mode: z.enum(['build', 'plan']).optional(),
    }),
  }),
]);

/** Asks for the updates of view-schema.ts. With `child`, the items are those of that child conversation. */
const watchSchema = z.object({
  type: z.literal('watch'),
  child: z.string().optional(),
  isPage: z.boolean().optional(),
});

export const requestSchema = z.union([steerSchema, watchSchema]);

export const replySchema = z.object({ error: z.string().optional() });

export type Steer = z.infer<typeof steerSchema>;
export type Watch = z.infer<typeof watchSchema>;
export type SocketRequest = Steer | Watch;

/** What a coder in the fleet writes to its agent's event log, as `state`, whenever any of it changes. */
export const coderStateSchema = z.object({
  socket: z.string(),
  conversation: z.string(),
  status: z.enum(['running', 'waiting', 'ready']),
  /** How many turns the coder has taken since it was launched. */
  turns: z.int(),
  request: z.object({ id: z.string(), summary: z.string(), action: actionSchema }).optional(),
  detail: z.string().optional(),
  failed: z.boolean().optional(),
  usage: usageSchema,
});

export type CoderState = z.infer<typeof coderStateSchema>;
