import * as z from 'zod';

export const resultSchema = z.object({
  name: z.string(),
  command: z.string(),
  passed: z.boolean(),
  exitCode: z.int().nullable(),
  timedOut: z.boolean(),
  durationMs: z.number(),
  /** The end of what the check printed. */
  output: z.string(),
  /** If the check's failure can't be put down to the work, this says why. */
  inconclusive: z.string().optional(),
});

/** `cached` is true for a result that an earlier command got. */
export type CheckResult = z.infer<typeof resultSchema> & { cached: boolean };
