import * as z from 'zod';

const paths = z.array(z.string().startsWith('/'));

/** What the user's config lets into a sandbox, beyond what every sandbox has. `env` holds names, never values. */
export const sandboxGrantsSchema = z.object({ readable: paths, writable: paths, env: z.array(z.string()) });

export type SandboxGrants = z.infer<typeof sandboxGrantsSchema>;
