/** A conversation as a front end shows it, and the updates that keep a copy current. */
import * as z from 'zod';

const known = z.number().nullable();

export const usageSchema = z.object({ inputTokens: known, outputTokens: known, costUsd: known });

const itemSchema = z.discriminatedUnion('type', [
  /** The id is that of the stored message, which undo and rewind take. */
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
    state: z.enum(['running', 'done', 'failed', 'denied']),
    output: z.string(),
    /** The hunks of a write or an edit, as in a unified diff. */
    patch: z.string().optional(),
  }),
  /** Only the notices of a turn's ending and of an unsent message are still there when it is opened again. */
  z.object({ type: z.literal('notice'), id: z.string(), text: z.string(), isError: z.boolean() }),
]);

const requestSchema = z.object({
  id: z.string(),
  /** The worker that asks. It is absent if the conversation itself asks. */
  worker: z.string().optional(),
  /** That worker's worktree. */
  folder: z.string().optional(),
  /** The id of the child conversation that asks, if one does. */
  child: z.string().optional(),
  /** The whole command, address or title. */
  summary: z.string(),
  reason: z.string(),
  patch: z.string().optional(),
  /** The worker's screen, where that has to stand in for a change that isn't known. */
  screen: z.string().optional(),
  /** What an answer of `conversation` would allow from now on. If empty, that answer is not on offer. */
  categories: z.array(z.string()),
  /**
   * False if the request can't be answered here: a worker's dialog takes more than a yes or no, or only the
   * conversation's driver may answer.
   */
  isAnswerable: z.boolean(),
});

const memberSchema = z.object({
  kind: z.enum(['worker', 'child']),
  /** A worker's name, or a child conversation's id. */
  id: z.string(),
  name: z.string(),
  program: z.string(),
  task: z.string(),
  /** A worker's status is the one that `ls` shows. A child's is `running`, `done` or `failed`. */
  status: z.string(),
  /** What the member is doing now, or empty if that is not known. */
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
  /** True while a turn is running or queued. */
  isBusy: z.boolean(),
  step: z.string(),
  /** Whether the last turn ended in an error. */
  hasFailed: z.boolean().optional(),
  /** Messages that wait for the running turn to end. */
  queued: z.array(z.string()),
  usage: usageSchema,
  /**
   * How many tokens of the model's context are used, partly by estimate. It is null until that has been
   * measured.
   */
  context: z.object({ used: z.number(), limit: z.number() }).nullable(),
  /** The open requests: the conversation's own first, then its workers'. */
  requests: z.array(requestSchema),
  team: z.array(memberSchema),
  /** How many web pages show the conversation. */
  pages: z.int(),
  /** Who runs the conversation, such as "an MCP client", if the user can only follow it. */
  driver: z.string().optional(),
});

export const updateSchema = z.discriminatedUnion('type', [
  /**
   * A reset is always the first update, so a reader that connects again neither misses nor repeats anything.
   */
  z.object({ type: z.literal('reset'), status: statusSchema, items: z.array(itemSchema) }),
  z.object({ type: z.literal('status'), status: statusSchema }),
  /** Replaces the item at `index`, or adds an item if `index` is the length of the list. */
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
