/** All that one `muster ls` prints, as data. The service and the command make it with the same code. */
import { listBackgroundAuto } from '../../state/background-auto.ts';
import { listOpenBacklogs } from '../../state/open-backlogs.ts';
import type { Context } from '../context.ts';
import { findProject } from '../project.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { withWholePrompts } from '../status/whole-prompts.ts';
import type { Measure } from './describe.ts';
import { listAgents } from './list.ts';

export type Listing = {
  agents: AgentJson[];
  /** Plain lines about the fleet as a whole, to follow the table. */
  notes: string[];
};

export type ListingInput = {
  all?: boolean | undefined;
  usage?: boolean | undefined;
  wholePrompts?: boolean | undefined;
};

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

/** Tasks that have not started have no row, so they are counted. */
async function taskNotes(ctx: Context, { all }: ListingInput): Promise<string[]> {
  const open = listOpenBacklogs(ctx.paths);
  const project = all || open.length === 0 ? undefined : await findProject(ctx);
  const shown = open.filter((gitDir) => all || gitDir === project?.gitDir);
  return shown.length === 0 ? [] : (await import('./task-notes.ts')).describeBacklogs(ctx, shown);
}

export async function readListing(ctx: Context, input: ListingInput, source?: Measure): Promise<Listing> {
  const agents = await listAgents(ctx, input, source);
  return {
    agents: input.wholePrompts ? withWholePrompts(ctx, agents) : agents,
    notes: [...(await autoNotes(ctx, input)), ...(await taskNotes(ctx, input))],
  };
}
