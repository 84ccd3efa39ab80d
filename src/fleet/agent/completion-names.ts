import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { findProject } from '../project.ts';

/** The agents that a name can mean here: this repository's, or outside one, all of them. */
export async function namesInReach(ctx: Context): Promise<{ name: string; program: string }[]> {
  const agents = (await findProject(ctx))?.agents ?? readAgents(ctx.paths);
  return agents.map(({ name, model }) => ({ name, program: model }));
}
