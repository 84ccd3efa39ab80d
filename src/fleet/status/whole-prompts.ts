import { wholePrompt } from '../../state/long-prompts.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import type { AgentJson } from './agent-json.ts';

/** Gives rows their whole prompts, which tables and the page do without. An agent that has gone since is left out. */
export function withWholePrompts<Row extends AgentJson>(ctx: Context, rows: readonly Row[]): Row[] {
  const records = new Map(readAgents(ctx.paths).map((agent) => [agent.id, agent]));
  return rows.flatMap((row) => {
    const agent = records.get(row.id);
    return agent ? { ...row, prompt: wholePrompt(ctx, agent) } : [];
  });
}
