/** The fleet tools that start, watch, instruct and remove agents. */
import * as z from 'zod';
import { STATUSES } from '../agents/status.ts';
import { killAgents } from '../fleet/kill/kill.ts';
import { listAgents } from '../fleet/list/list.ts';
import { sendMessage } from '../fleet/messages/send.ts';
import { startAgents } from '../fleet/start/start.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import { waitForAgents } from '../fleet/status/wait.ts';
import { shorten } from './bound.ts';
import { guardInput, guardMessage, guardTasks } from './guards.ts';
import { ADDS, CHANGES, defineTool, offsetInput, policyInput, READS } from './tool.ts';

/** Under a minute, after which many clients give up on a call. */
const DEFAULT_WAIT_SECONDS = 50;
const PROMPT_EXCERPT = 200;

/** Each agent of a batch would repeat the whole prompt. */
const briefly = (agent: AgentJson) => ({ ...agent, prompt: shorten(agent.prompt, PROMPT_EXCERPT) });

const choices = {
  agents: z
    .string()
    .optional()
    .describe('Programs and counts, such as "claude:2,codex". Default: from config'),
  name: z.string().optional().describe("The agent's name; further ones get NAME-2, NAME-3"),
  model: z.string().optional().describe('The model that the programs are to use'),
  base: z.string().optional().describe('The branch or commit to start from. Default: that of work_dir'),
};

const start = defineTool({
  name: 'fleet_start',
  description:
    'Start coding agents on a task, each in its own git worktree and tmux session. Several agents on one prompt are rival attempts. Returns once they have started: follow with fleet_wait.',
  annotations: ADDS,
  input: {
    prompt: z.string().optional().describe('The task. The agents see nothing else of your conversation'),
    ...choices,
    tasks: z
      .array(z.strictObject({ prompt: z.string(), ...choices }))
      .min(1)
      .optional()
      .describe('Separate tasks, instead of prompt and name. The agents, model and base above are defaults'),
    host: z.string().optional().describe("A host in the user's config to run them on"),
    branch: z.string().optional().describe('An existing branch for one agent to continue'),
    dirty: z.boolean().optional().describe('Start from the uncommitted changes in work_dir'),
    max_running: z.int().min(1).optional().describe('Queue agents while this many are at work'),
    config: z.string().optional().describe('A file to use instead of muster.yaml. Needs the policy "allow"'),
    ...policyInput('config, and any command as a program'),
  },
  async run(call, input) {
    const { prompt = '', agents, model, tasks = [{ prompt }] } = input;
    guardInput(call, input);
    await guardTasks(
      call,
      tasks.map((task) => ({ agents, model, ...task })),
    );
    const started = await startAgents(call, { ...input, maxRunning: input.max_running });
    return {
      fields: { agents: started.agents.map(briefly) },
      problems: started.failures.map(({ name, problem }) => ({
        ...problem,
        message: `${name} did not start, and was rolled back: ${problem.message}`,
      })),
    };
  },
});

const list = defineTool({
  name: 'fleet_list',
  description:
    'List the repository\'s agents, with status, lines changed, usage, and what a waiting one asks. The status "ready" means only that it is idle: its work is whole if its outcome is "finished", and may not be if that is "failed", "interrupted" or "unknown".',
  annotations: READS,
  input: { all: z.boolean().optional().describe('The agents of all repositories'), offset: offsetInput },
  async run(call, { all, offset }) {
    const agents = await listAgents(call, { all, usage: true });
    return { fields: { total: agents.length, agents: agents.slice(offset).map(briefly) } };
  },
});

const wait = defineTool({
  name: 'fleet_wait',
  description:
    'Wait until agents have finished their turns. A timeout is an error that still gives each status; the agents work on, so call again.',
  annotations: READS,
  input: {
    names: z.array(z.string()).optional().describe('Default: all'),
    any: z.boolean().optional().describe('Return as soon as one gets there'),
    until: z
      .array(z.enum(STATUSES))
      .min(1)
      .optional()
      .describe('Default: ready and exited. Add waiting to hear of an agent that needs an answer'),
    timeout_seconds: z.number().min(0).default(DEFAULT_WAIT_SECONDS),
  },
  async run(call, input) {
    const { agents, problem } = await waitForAgents(call, {
      ...input,
      timeoutMs: input.timeout_seconds * 1000,
    });
    if (agents.length === 0) call.warn('There are no agents to wait for.');
    return {
      fields: { agents },
      problems: [problem?.kind === 'timeout' ? { ...problem, hint: 'call fleet_wait again' } : problem],
    };
  },
});

const send = defineTool({
  name: 'fleet_send',
  description: 'Send a follow-up message to an agent. It is refused while the agent waits for an answer.',
  annotations: ADDS,
  input: {
    name: z.string(),
    message: z.string(),
    raw: z
      .boolean()
      .optional()
      .describe('Let the program take a leading ! or / as its own command. Needs the policy "allow"'),
    ...policyInput('raw, and a message to a program that might run it'),
  },
  async run(call, input) {
    guardInput(call, input);
    await guardMessage(call, input.name, input.message);
    return { fields: await sendMessage(call, input) };
  },
});

const kill = defineTool({
  name: 'fleet_kill',
  description:
    'End agents and remove their worktrees and branches. All that they wrote is saved first, for `muster undo`.',
  annotations: CHANGES,
  input: {
    names: z.array(z.string()).min(1).describe('The agents, or ["all"] for all of the repository'),
    force: z
      .boolean()
      .optional()
      .describe('Go ahead even if there is work that cannot be saved. Needs the policy "allow"'),
    ...policyInput('force'),
  },
  async run(call, input) {
    guardInput(call, input);
    const agents = await killAgents(call, input);
    return { fields: { agents }, problems: agents.map(({ problem }) => problem) };
  },
});

export const STEERING_TOOLS = [start, list, wait, send, kill];
