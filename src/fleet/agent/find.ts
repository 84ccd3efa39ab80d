/**
 * This folder has what use cases need to know about one recorded agent: how to find it, where its things are, and
 * what to call them. This file finds agents by name.
 */

import { MusterError } from '../../base/error.ts';
import { listed, nearest } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { findProject, openProject } from '../project.ts';

function byName(ctx: Context, typed: string, candidates: Agent[]): Agent {
  const name = typed.trim().toLowerCase();
  const matching = (agents: Agent[]) =>
    agents.filter((agent) => agent.name === name || agent.session === typed || agent.id === typed);
  const [found, second] = matching(candidates);
  if (found && !second) return found;

  const elsewhere = matching(readAgents(ctx.paths)).map((agent) => agent.checkout);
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

/** Returns the agents that a name can mean here: this repository's, or outside any repository, all of them. */
export async function agentsInReach(ctx: Context): Promise<Agent[]> {
  return (await findProject(ctx))?.agents ?? readAgents(ctx.paths);
}

/** Returns the agent in whose worktree the caller is. */
export async function agentHere(ctx: Context): Promise<Agent | undefined> {
  const project = await findProject(ctx);
  return project?.agents.find(({ host, worktree_path }) => !host && worktree_path === project.cwd);
}

/** A dot stands for the agent in whose worktree the caller is. */
async function spellOut(ctx: Context, typed: string): Promise<string> {
  if (typed !== '.') return typed;
  const agent = await agentHere(ctx);
  if (agent) return agent.id;
  throw new MusterError('usage', "A dot names the agent whose worktree you are in, and this is no agent's.", {
    hint: 'give a name; muster ls lists them',
  });
}

export async function findAgents(ctx: Context, names: readonly string[]): Promise<Agent[]> {
  const candidates = await agentsInReach(ctx);
  const spelt = await Promise.all(names.map((name) => spellOut(ctx, name)));
  return [...new Set(spelt.map((name) => byName(ctx, name, candidates)))];
}

export async function findAgent(ctx: Context, name: string): Promise<Agent> {
  return byName(ctx, await spellOut(ctx, name), await agentsInReach(ctx));
}

export const meansAll = (names: readonly string[]) =>
  names.length === 0 || names.every((name) => name.toLowerCase() === 'all');

/** Returns the named agents. `all`, or no names, means every agent of this repository. */
export async function selectAgents(ctx: Context, names: readonly string[]): Promise<Agent[]> {
  return meansAll(names) ? (await openProject(ctx)).agents : findAgents(ctx, names);
}
