/** All that one `muster ls` prints, as data. The service and the command make it with the same code. */
import * as z from 'zod';
import { listBackgroundAuto } from '../../state/background-auto.ts';
import type { Context } from '../context.ts';
import { findProject } from '../project.ts';
import { isRemote } from '../remote-steps.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { withWholePrompts } from '../status/whole-prompts.ts';
import type { Measure } from './describe.ts';
import { listAgents, listInput } from './list.ts';

export type Listing = {
  agents: AgentJson[];
  /** Plain lines about the fleet as a whole, to follow the table. */
  notes: string[];
};

const listingInput = listInput.extend({ wholePrompts: z.boolean().default(false) });

export type ListingInput = z.input<typeof listingInput>;

/** This is said even when there are no agents, because the setting covers future ones. */
async function autoNotes(ctx: Context, { all }: ListingInput): Promise<string[]> {
  const settings = listBackgroundAuto(ctx.paths);
  const project = all || settings.length === 0 ? undefined : await findProject(ctx);
  return settings
    .filter(({ gitDir }) => all || gitDir === project?.gitDir)
    .map(
      ({ checkout, strict }) =>
        `auto${strict ? ' --strict' : ''} is on${all ? ` in ${checkout}` : ''}. To end it: muster auto --off`,
    );
}

export async function readListing(ctx: Context, input: ListingInput, source?: Measure): Promise<Listing> {
  const agents = await listAgents(ctx, input, source);
  return {
    agents: input.wholePrompts ? withWholePrompts(ctx, agents) : agents,
    notes: await autoNotes(ctx, input),
  };
}

export const listingRequest = listingInput.extend({ cwd: z.string() });

export type ServedListing = Listing & { warnings: string[] };

/**
 * Makes a listing for a command in the folder `cwd`. Returns undefined if the command had better make its own: after
 * an error, which it will then report, or for agents on hosts, which may need its terminal or its SSH agent.
 */
export async function serveListing(
  ctx: Context,
  { cwd, ...input }: z.infer<typeof listingRequest>,
  source: Measure,
): Promise<ServedListing | undefined> {
  const warnings: string[] = [];
  const localOnly: Measure = {
    ...source,
    async agents(caller, agents, usage) {
      if (agents.some(isRemote)) throw new Error('Some agents are on hosts.');
      return source.agents(caller, agents, usage);
    },
  };
  const caller = { ...ctx, cwd, warn: (message: string) => void warnings.push(message) };
  const listing = await readListing(caller, input, localOnly).catch(() => undefined);
  return listing && { ...listing, warnings };
}
