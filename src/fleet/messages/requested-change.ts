/** Finds the change that a waiting agent asks to make, so that whoever approves it can read it first. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { findAdapter } from '../../agents/programs/index.ts';
import type { Proposal, Replacement } from '../../agents/proposal.ts';
import { MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { toPatch } from '../../coder/patch.ts';
import { decode } from '../../coder/tools/text-file.ts';
import { withFileIn } from '../../sandbox/agent-folder.ts';
import { defineStep } from '../remote-steps.ts';
import { readAgentStatus } from '../status/read-status.ts';

const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** Where the change isn't known for certain, the agent's screen stands in for it. */
const changeSchema = z.union([
  z.object({ patch: z.string(), note: z.string().optional() }),
  z.object({ screen: z.string() }),
]);

export type RequestedChange = z.infer<typeof changeSchema>;

/** Gives null for a file that doesn't exist, and undefined for one that can't be read as text. */
function textOf(file: string): string | null | undefined {
  try {
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (!stat) return null;
    return stat.isFile() && stat.size <= MAX_FILE_BYTES ? decode(fs.readFileSync(file))?.text : undefined;
  } catch {
    return undefined;
  }
}

/** Outside its worktree, a path means another file to a sandboxed agent, and may be one that it must not see. */
function sandboxedTextOf(worktree: string, file: string): string | null | undefined {
  if (!isInside(worktree, file)) return undefined;
  return fs.existsSync(file) ? withFileIn(worktree, file, textOf) : null;
}

/** Gives undefined unless each text is found exactly, because every program has its own way with a near miss. */
function replaced(before: string | null, edits: Replacement[]): string | undefined {
  let text = before ?? '';
  for (const { old_string: old, new_string: now } of edits) {
    if (old === '' ? text !== '' : !text.includes(old)) return undefined;
    // A program refuses an edit that matches twice before it asks, unless every match is to be replaced.
    text = old === '' ? now : text.replaceAll(old, () => now);
  }
  return text;
}

export function toRequestedChange(
  proposal: Proposal,
  worktree: string,
  isSandboxed = false,
): RequestedChange | undefined {
  if ('patch' in proposal) return proposal;
  const file = path.resolve(worktree, proposal.file);
  const found = isSandboxed ? sandboxedTextOf(worktree, file) : textOf(file);
  if (found === undefined) return undefined;
  // An edit is written with plain line ends, whichever the file has.
  const before = found !== null && 'edits' in proposal ? found.replaceAll('\r\n', '\n') : found;
  const after = 'edits' in proposal ? replaced(before, proposal.edits) : proposal.content;
  if (after === undefined) return undefined;
  const { patch = '', isPatchCut } = toPatch({ path: file, before, after });
  return { patch, note: isPatchCut ? 'a yes also allows the part of the change that is cut' : undefined };
}

/** Takes the id of the request, and throws if that one is no longer open. */
export const readRequestedChange = defineStep({
  name: 'requested-change',
  input: z.object({ id: z.string() }),
  output: changeSchema,
  async run(ctx, agent, { id }) {
    const { request, signals } = await readAgentStatus(ctx, agent);
    if (request?.id !== id || !signals)
      throw new MusterError('failed', `That request of ${agent.name}'s is no longer open.`);
    const proposal =
      request.action && (await findAdapter(agent.program.adapter)?.proposal?.(signals, request));
    const change = proposal && toRequestedChange(proposal, agent.worktree_path, agent.sandbox !== undefined);
    return change ?? { screen: signals.screen };
  },
});
