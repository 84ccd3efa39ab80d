import type { listAgents } from '../fleet/list/list.ts';
import type { Flags } from './app.ts';

/** The flags of `ls`, which its watching forms take too. */
export type LsOptions = Flags<typeof listAgents> & { watch?: boolean; total?: boolean; pr?: boolean };
