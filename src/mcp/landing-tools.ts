/** The fleet tools that judge agents' work and land it. */
import * as z from 'zod';
import { diffAgent } from '../fleet/changes/diff.ts';
import { checkpoint } from '../fleet/checkpoint/checkpoint.ts';
import { compare } from '../fleet/compare/compare.ts';
import { findConflicts } from '../fleet/conflicts/conflicts.ts';
import { pageOf } from './bound.ts';
import { guardInput } from './guards.ts';
import { ADDS, CHANGES, defineTool, policyInput, READS } from './tool.ts';

const into = z.string().optional().describe("The branch to land on. Default: the checkout's current one");

const checking = {
  into,
  cache: z
    .boolean()
    .optional()
    .describe(
      'False makes fleet_compare run the checks even where it has a cached result. A landing always runs them',
    ),
  check: z
    .union([z.string(), z.literal(false)])
    .optional()
    .describe('A shell command instead of the checks in config, or false for none. Needs the policy "allow"'),
  ...policyInput('check'),
};

const diff = defineTool({
  name: 'fleet_diff',
  description:
    "Show all of an agent's work, committed or not. A long patch comes in parts: pass next_offset as offset until it is null.",
  annotations: READS,
  input: {
    name: z.string(),
    other: z.string().optional().describe("Show instead how this agent's attempt differs from the first's"),
    stat: z.boolean().optional().describe('Only list the files'),
    offset: z.int().min(0).default(0).describe('Where in the patch to go on'),
  },
  async run(call, input) {
    const { patch, ...fields } = await diffAgent(call, input);
    if (patch === undefined) return { fields };
    const { page, next } = pageOf(patch, input.offset);
    if (next !== null)
      call.warn(
        `This part ends at ${next} of the patch's ${patch.length} characters. Go on with offset ${next}.`,
      );
    return { fields, exact: { patch: page, next_offset: next } };
  },
});

const compareAttempts = defineTool({
  name: 'fleet_compare',
  description:
    "Run the project's checks on each attempt as it would land, and rank them, best first. `flags` names signs of weakened tests. Lands nothing.",
  annotations: ADDS,
  input: { names: z.array(z.string()).optional().describe('Default: the latest batch'), ...checking },
  async run(call, input) {
    guardInput(call, input);
    const attempts = await compare(call, input);
    return { fields: { attempts }, problems: attempts.map(({ problem }) => problem) };
  },
});

const conflicts = defineTool({
  name: 'fleet_conflicts',
  description:
    'Show which agents would conflict with the branch or with each other, and an order to land them in.',
  annotations: READS,
  input: { into },
  async run(call, input) {
    guardInput(call, input);
    const { conflicts, order, problems } = await findConflicts(call, input);
    return {
      fields: { conflicts, order },
      problems: Object.entries(problems).map(([name, problem]) => ({
        ...problem,
        message: `${name}: ${problem.message}`,
      })),
    };
  },
});

const land = defineTool({
  name: 'fleet_checkpoint',
  description:
    "Land an agent's work: commit it, rebase it onto the branch, run the checks, and fast-forward the branch. On a conflict or a failed check nothing lands.",
  annotations: CHANGES,
  input: {
    name: z.string(),
    message: z.string().optional().describe('For the commit of pending work, or of a squash'),
    squash: z.boolean().optional().describe('Land all the work as one commit'),
    dry_run: z.boolean().optional().describe('Check and say what would land, and change nothing'),
    kill: z.boolean().optional().describe('Kill the agent afterwards'),
    resolve: z.boolean().optional().describe('Hand a conflict to the agent, and land once it is resolved'),
    retry: z.int().min(0).optional().describe('How often to send a failed check to the agent and try again'),
    timeout_seconds: z.number().min(0).optional().describe('The longest wait for the agent. Default: 1800'),
    ...checking,
  },
  async run(call, { dry_run, timeout_seconds, ...input }) {
    guardInput(call, input);
    const timeoutMs = timeout_seconds === undefined ? undefined : timeout_seconds * 1000;
    const landed = await checkpoint(call, { ...input, dryRun: dry_run, timeoutMs });
    if (landed.outcome !== 'nothing' && landed.checks.length === 0) call.warn('No check was run.');
    return { fields: landed, problems: [landed.kill?.problem] };
  },
});

export const LANDING_TOOLS = [diff, compareAttempts, conflicts, land];
