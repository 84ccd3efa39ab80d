/** A conversation is an append-only file of these entries, one JSON object a line. Nothing in it is rewritten. */
import * as z from 'zod';
import type { Usage } from '../../base/usage.ts';
import { AUTONOMIES, MODES } from '../../config/coder.ts';
import {
  attachmentsSchema,
  instructionsSchema,
  type StoredMessage,
  storedMessageSchema,
} from '../messages.ts';

export const VERSION = 1;

export const headerSchema = z.object({
  type: z.literal('header'),
  version: z.literal(VERSION),
  id: z.string(),
  cwd: z.string(),
  createdAt: z.string(),
  /** The id of the conversation that spawned this one. */
  parent: z.string().optional(),
});

const settingsSchema = z.object({
  model: z.string().optional(),
  profile: z.string().optional(),
  autonomy: z.enum(AUTONOMIES).optional(),
  mode: z.enum(MODES).optional(),
  title: z.string().optional(),
  archived: z.boolean().optional(),
});

/**
 * A file write, recorded before it is made. `before` is the old content in base64, or null for a new file. `after` is
 * the SHA-256 of the new content.
 */
const changeSchema = z.object({
  type: z.literal('change'),
  turn: z.string(),
  path: z.string(),
  before: z.string().nullable(),
  after: z.string(),
});

/** `summary` stands for every message up to and including `through`. */
const compactionSchema = z.object({
  type: z.literal('compaction'),
  through: z.string(),
  summary: z.string(),
});

/** The instructions as they were read when `at` was the last message, after this number of compactions. */
const givenSchema = z.object({
  type: z.literal('instructions'),
  at: z.string(),
  compactions: z.number(),
  sections: instructionsSchema,
});

/** Something that muster itself tells the model after the message `at`. The user doesn't see it. */
const asideSchema = z.object({ type: z.literal('aside'), at: z.string(), text: z.string() });

/** A turn that didn't finish, after the message `at`. `partial` is the reply that broke off. The model sees neither. */
const endingSchema = z.object({
  type: z.literal('ending'),
  at: z.string(),
  outcome: z.enum(['failed', 'interrupted']),
  notice: z.string(),
  partial: z.object({ text: z.string(), reasoning: z.string() }),
});

/** A message that was cancelled while it was queued, when `at` was the last message. */
const unsentSchema = z.object({ type: z.literal('unsent'), at: z.string(), text: z.string() });

const known = z.number().nullable();

export const entrySchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), message: storedMessageSchema }),
  z.object({ type: z.literal('attachments'), message: z.string(), attachments: attachmentsSchema }),
  settingsSchema.extend({ type: z.literal('settings') }),
  changeSchema,
  compactionSchema,
  givenSchema,
  asideSchema,
  endingSchema,
  unsentSchema,
  /** Drops the message `from` and everything after it. `rewound` says that their file changes were undone too. */
  z.object({ type: z.literal('truncate'), from: z.string(), rewound: z.boolean().optional() }),
  z.object({ type: z.literal('grant'), categories: z.array(z.string()) }),
  z.object({ type: z.literal('usage'), inputTokens: known, outputTokens: known, costUsd: known }),
]);

export type Header = z.infer<typeof headerSchema>;
export type Entry = z.infer<typeof entrySchema>;
export type StoredEnding = z.infer<typeof endingSchema>;
/** Something that is stored only for the user to see. */
export type Remark = StoredEnding | z.infer<typeof unsentSchema>;
export type Change = z.infer<typeof changeSchema>;

/** The state of a conversation after all of its entries have been applied. */
export type Thread = {
  messages: StoredMessage[];
  compactions: z.infer<typeof compactionSchema>[];
  instructions: z.infer<typeof givenSchema>[];
  asides: z.infer<typeof asideSchema>[];
  remarks: Remark[];
  changes: Change[];
  settings: z.infer<typeof settingsSchema>;
  grants: Set<string>;
  /** Undefined until a model has been called. */
  usage: Usage | undefined;
};

export const emptyThread = (): Thread => ({
  messages: [],
  compactions: [],
  instructions: [],
  asides: [],
  remarks: [],
  changes: [],
  settings: {},
  grants: new Set(),
  usage: undefined,
});

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

/** A sum with an unknown part is unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  const sum = (x: number | null, y: number | null) => (x === null || y === null ? null : x + y);
  return {
    inputTokens: sum(a.inputTokens, b.inputTokens),
    outputTokens: sum(a.outputTokens, b.outputTokens),
    costUsd: sum(a.costUsd, b.costUsd),
  };
}

export function apply(thread: Thread, entry: Entry): void {
  switch (entry.type) {
    case 'message':
      thread.messages.push(entry.message);
      break;
    case 'attachments': {
      const message = thread.messages.findLast(({ id }) => id === entry.message);
      if (message?.role === 'user') message.attachments = entry.attachments;
      break;
    }
    case 'change':
      thread.changes.push(entry);
      break;
    case 'compaction':
      thread.compactions.push(entry);
      break;
    case 'instructions':
      thread.instructions.push(entry);
      break;
    case 'aside':
      thread.asides.push(entry);
      break;
    case 'ending':
    case 'unsent':
      thread.remarks.push(entry);
      break;
    case 'settings':
      Object.assign(
        thread.settings,
        Object.fromEntries(
          Object.entries(entry).filter(([key, value]) => key !== 'type' && value !== undefined),
        ),
      );
      break;
    case 'grant':
      for (const category of entry.categories) thread.grants.add(category);
      break;
    case 'usage':
      thread.usage = addUsage(thread.usage ?? NO_USAGE, entry);
      break;
    case 'truncate': {
      const at = thread.messages.findIndex(({ id }) => id === entry.from);
      const dropped = new Set(at < 0 ? [] : thread.messages.splice(at).map(({ id }) => id));
      thread.compactions = thread.compactions.filter(({ through }) => !dropped.has(through));
      thread.instructions = thread.instructions.filter(({ at }) => !dropped.has(at));
      if (entry.rewound) thread.changes = thread.changes.filter(({ turn }) => !dropped.has(turn));
      // The dropped turns' changes pass to the last remaining turn, so that a later rewind still undoes them.
      const last = thread.messages.findLast(({ role }) => role === 'user')?.id ?? '';
      thread.changes = thread.changes.map((change) =>
        dropped.has(change.turn) ? { ...change, turn: last } : change,
      );
    }
  }
}
