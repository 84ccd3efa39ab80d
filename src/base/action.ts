import * as z from 'zod';

/** Something that a program asks permission to do. Relative paths start at its worktree. */
export const actionSchema = z.union([
  z.object({ type: z.literal('shell'), command: z.string(), cwd: z.string().optional() }),
  z.object({ type: z.enum(['write', 'read']), paths: z.array(z.string()) }),
  z.object({ type: z.literal('fetch'), url: z.string() }),
  z.object({ type: z.literal('tool'), name: z.string() }),
  /** The program asks whether it may trust the folder that it runs in. */
  z.object({ type: z.literal('trust'), folder: z.string() }),
]);

export type Action = z.infer<typeof actionSchema>;
