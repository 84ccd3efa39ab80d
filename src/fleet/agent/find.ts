import { MusterError } from '../../base/error.ts';
import { listed, nearest } from '../../base/words.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { findProject, openProject } from '../project.ts';

function byName(typed: string, candidates: Agent[], everyone: () => Agent[]): Agent {
  const name = typed.trim().toLowerCase();
  const matching = (agents: Agent[]) =>
    agents.filter((agent) => agent.name === name || agent.session === typed || agent.id === typed);
  const [found, second] = matching(candidates);
  if (found && !second) return found;

  const elsewhere = matching(everyone()).map((agent) => agent.checkout);
  const known = candidates.map((agent) => agent.name);
  const match = nearest(name, known);
  let hint = known.length > 0 ? `the agents are ${listed(known)}` : 'start one with: muster prompt TEXT';
  if (match) hint = `did you mean ${match}?`;
  if (elsewhere.length > 0) hint = `there is one in ${listed(elsewhere)}; run the command there`;
  throw new MusterError(
    'usage',
    second ? `Several agents are named ${name}.` : `No agent here is named ${typed}.`,
    { hint },
  );
}

/** Agents of this repository by name. Outside any repository, a name that is unique will do. */
export async function findAgents(ctx: Context, names: readonly string[]): Promise<Agent[]> {
  const everyone = () => readAgents(ctx.paths);
  const candidates = (await findProject(ctx))?.agents ?? everyone();
  return [...new Set(names.map((name) => byName(name, candidates, everyone)))];
}

export async function findAgent(ctx: Context, name: string): Promise<Agent> {
  const everyone = () => readAgents(ctx.paths);
  return byName(name, (await findProject(ctx))?.agents ?? everyone(), everyone);
}

export const meansAll = (names: readonly string[]) =>
  names.length === 0 || names.every((name) => name.toLowerCase() === 'all');

/** The named agents, or all of this repository's for `all` or no names. */
export async function selectAgents(ctx: Context, names: readonly string[]): Promise<Agent[]> {
  return meansAll(names) ? (await openProject(ctx)).agents : findAgents(ctx, names);
}
