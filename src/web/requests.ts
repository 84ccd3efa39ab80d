/** The schemas of what a page may send: a call's request, and its list of subscriptions. */
import * as z from 'zod';

const MAX_SUBSCRIPTIONS = 32;

/** `cwd` is the repository or folder that the request is about. It defaults to the first root. */
export const askingSchema = z.object({ cwd: z.string().optional(), input: z.unknown().optional() });

/** All the subscriptions that a page now wants. Each list that it sends replaces the one before. */
export const wantedSchema = z
  .array(askingSchema.extend({ key: z.string().max(4096), topic: z.string().max(100) }))
  .max(MAX_SUBSCRIPTIONS);

export type Asking = z.infer<typeof askingSchema>;
export type Wanted = z.infer<typeof wantedSchema>;
