/** A conversation as a front end shows it, and the updates that keep a copy current. */
import * as z from 'zod';

const known = z.number().nullable();

export const usageSchema = z.object({ inputTokens: known, outputTokens: known, costUsd: known });

const itemSchema = z.discriminatedUnion('type', [
  /** Its id is the message's, which undo and rewind take. */
  z.object({ type: z.literal('user'), id: z.string(), text: z.string() }),
  z.object({
    type: z.literal('assistant'),
    id: z.string(),
    text: z.string(),
    reasoning: z.string(),
    isStreaming: z.boolean(),
  }),
  z.object({
    type: z.literal('call'),
    id: z.string(),
    title: z.string(),
    kind: z.string(),
    state: z.enum(['running', 'done', 'failed']),
    output: z.string(),
    /** The hunks of a write or an edit, as in a unified diff. */
    patch: z.string().optional(),
  }),
  /** Not stored, so it is gone once the conversation is rewound or opened again. */
  z.object({ type: z.literal('notice'), id: z.string(), text: z.string(), isError: z.boolean() }),
]);

const requestSchema = z.object({
  id: z.string(),
  /** The worker that asks. Absent if the conversation itself does. */
  worker: z.string().optional(),
  /** The whole command, address or title. */
  summary: z.string(),
  reason: z.string(),
  patch: z.string().optional(),
  /** What an answer of `conversation` would allow from now on. If empty, that answer is not on offer. */
  categories: z.array(z.string()),
  /** False for a worker's dialog that takes more than a yes or no. */
  isAnswerable: z.boolean(),
});

const memberSchema = z.object({
  kind: z.enum(['worker', 'child']),
  /** A worker's name, or a child conversation's id. */
  id: z.string(),
  name: z.string(),
  program: z.string(),
  task: z.string(),
  /** A worker's is that of `ls`. A child is `running`, `done` or `failed`. */
  status: z.string(),
  /** What it is doing now, if that is known. */
  step: z.string(),
});

const statusSchema = z.object({
  id: z.string(),
  cwd: z.string(),
  title: z.string(),
  model: z.string(),
  profile: z.string(),
  autonomy: z.string(),
  mode: z.enum(['build', 'plan']),
  /** A turn is running or queued. */
  isBusy: z.boolean(),
  step: z.string(),
  /** Messages that wait for the running turn to end. */
  queued: z.array(z.string()),
  usage: usageSchema,
  /** Null in a new conversation, and with no model. Partly an estimate. */
  context: z.object({ used: z.number(), limit: z.number() }).nullable(),
  /** The conversation's own first, then its workers'. */
  requests: z.array(requestSchema),
  team: z.array(memberSchema),
  /** How many web pages show it. */
  pages: z.int(),
  /** Who runs the conversation, such as "an MCP client", if the user can only follow it. */
  driver: z.string().optional(),
});

export const updateSchema = z.discriminatedUnion('type', [
  /** Always the first update, so a reader that connects again misses and doubles nothing. */
  z.object({ type: z.literal('reset'), status: statusSchema, items: z.array(itemSchema) }),
  z.object({ type: z.literal('status'), status: statusSchema }),
  /** Replaces the item at `index`, or adds one if that is the length. */
  z.object({ type: z.literal('put'), index: z.int().min(0), item: itemSchema }),
  z.object({
    type: z.literal('append'),
    index: z.int().min(0),
    field: z.enum(['text', 'reasoning']),
    delta: z.string(),
  }),
]);

export type Item = z.infer<typeof itemSchema>;
export type OpenRequest = z.infer<typeof requestSchema>;
export type Member = z.infer<typeof memberSchema>;
export type Status = z.infer<typeof statusSchema>;
export type Update = z.infer<typeof updateSchema>;
