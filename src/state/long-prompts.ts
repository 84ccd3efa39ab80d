/**
 * Every command reads and many rewrite every record, so a record holds only the start of a long prompt, with the digest
 * of the whole. The whole is in the agent's metadata folder, and goes to the archive and back with the rest of that.
 *
 * A record's `prompt` is enough for a line of a table or a commit's subject. All else must ask this file.
 */

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { MusterError } from '../base/error.ts';
import { makePrivateDir, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from './agent-files.ts';
import type { Paths } from './paths.ts';
import type { Agent } from './record.ts';

export const PROMPT_START_CHARS = 2000;

export const digestOf = (text: string) => createHash('sha256').update(text).digest('hex');

/** The start has no leading blanks, which could fill it, and doesn't end in the middle of a character. */
export function startOf(prompt: string): string {
  const start = prompt.trimStart().slice(0, PROMPT_START_CHARS);
  // A slice would keep the whole prompt in memory for as long as the record lives, so the start is copied.
  return Buffer.from(start.replace(/[\ud800-\udbff]$/, '')).toString();
}

/**
 * Cuts each long prompt to its start, once the whole is safely on disk in the folder that `folderOf` names. The agents
 * of a batch share one file through hard links.
 */
export function shortenPrompts(agents: readonly Agent[], folderOf: (agent: Agent) => string): void {
  const written = new Map<string, string>();
  for (const agent of agents.filter(({ prompt }) => prompt.length > PROMPT_START_CHARS)) {
    const digest = digestOf(agent.prompt);
    const file = agentFile(folderOf(agent), 'whole-prompt');
    const twin = written.get(digest);
    makePrivateDir(folderOf(agent));
    if (twin && !fs.existsSync(file)) fs.linkSync(twin, file);
    else if (readIfExists(file) !== agent.prompt) writeAtomic(file, agent.prompt, { durable: true });
    written.set(digest, file);
    Object.assign(agent, { prompt: startOf(agent.prompt), prompt_digest: digest });
  }
}

/** Returns undefined if the file with the whole prompt is lost or altered. */
export function findWholePrompt(
  paths: Paths,
  { id, git_dir, prompt, prompt_digest }: Agent,
): string | undefined {
  if (prompt_digest === undefined) return prompt;
  // A kill or an undo may move the file between two reads, so the agent's own folder is tried twice.
  for (const folder of [paths.agent(id), paths.archive(git_dir, id), paths.agent(id)]) {
    const text = readIfExists(agentFile(folder, 'whole-prompt'));
    if (text !== undefined && digestOf(text) === prompt_digest) return text;
  }
  return undefined;
}

const describeLoss = (paths: Paths, { id, name }: Agent) =>
  `Only the start of ${name}'s prompt is known: ${agentFile(paths.agent(id), 'whole-prompt')} is missing or altered.`;

/** Gives the whole prompt for a program to work on, which must never get just a part of its task. */
export function requireWholePrompt(paths: Paths, agent: Agent): string {
  const prompt = findWholePrompt(paths, agent);
  if (prompt !== undefined) return prompt;
  throw new MusterError('failed', describeLoss(paths, agent), {
    hint: 'put that file back, or start the task again with: muster prompt',
  });
}

/** Gives the whole prompt to a reader. If that is lost, it warns and gives the start. */
export function wholePrompt(ctx: { paths: Paths; warn(message: string): void }, agent: Agent): string {
  const prompt = findWholePrompt(ctx.paths, agent);
  if (prompt === undefined) ctx.warn(describeLoss(ctx.paths, agent));
  return prompt ?? agent.prompt;
}
