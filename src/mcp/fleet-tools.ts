/** The `fleet_` tools: what each says to a model, which inputs of its operation it offers, and how it answers. */
import * as z from 'zod';
import { startProblem } from '../fleet/start/start.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import type { TaskChange } from '../fleet/tasks/manage.ts';
import type { TaskJson } from '../fleet/tasks/task-json.ts';
import { briefEvidence, briefVerdict } from '../operations/brief-verdict.ts';
import { MODEL_OPERATIONS as operations } from '../operations/for-models.ts';
import { pageOf, shorten } from './bound.ts';
import { operationTool, publishedInputs } from './operation-tool.ts';
import { offsetInput } from './tool.ts';

/** A wait ends within a minute, because many clients give up on a call after that. */
const DEFAULT_WAIT_SECONDS = 50;
const PROMPT_EXCERPT = 200;
const MESSAGE_EXCERPT = 500;

/** Shortens the prompt, which every agent of a batch, and every task, would otherwise repeat in full. */
const withShortPrompt = (item: AgentJson | TaskJson) => ({
  ...item,
  prompt: shorten(item.prompt, PROMPT_EXCERPT),
});

const TASK_CHOICES = {
  agents: 'Programs and counts, such as "claude:2,codex". Default: from config',
  name: "The agent's name; further ones get NAME-2, NAME-3",
  model: 'The model that the programs are to use',
  base: 'The branch or commit to start from. Default: that of work_dir',
};

const INTO = "The branch to land on. Default: the checkout's current one";

const CHECK_CHOICES = {
  into: INTO,
  cache:
    'False makes fleet_compare run the checks even where it has a cached result. A landing always runs them',
  check: 'A shell command instead of the checks in config, or false for none',
};

const AGENT_TIMEOUT = {
  timeout_seconds: z.number().min(0).optional().describe('The longest wait for the agent. Default: 1800'),
};

const inMilliseconds = ({ timeout_seconds }: { timeout_seconds?: number | undefined }) =>
  timeout_seconds === undefined ? {} : { timeoutMs: timeout_seconds * 1000 };

const start = operationTool(operations.start, {
  name: 'fleet_start',
  description:
    'Start coding agents on a task, each in its own git worktree and tmux session. Several agents on one prompt are rival attempts. Returns once they have started: follow with fleet_wait.',
  offers: {
    prompt: 'The task. The agents see nothing else of your conversation',
    ...TASK_CHOICES,
    host: "A host in the user's config to run them on",
    branch: 'An existing branch for one agent to continue',
    dirty: 'Start from the uncommitted changes in work_dir',
    sandbox: 'True confines them and every check of their work. Linux only',
    maxRunning: 'Queue agents while this many are at work',
    config: 'A file to use instead of muster.yaml',
  },
  extra: {
    tasks: z
      .array(z.strictObject({ prompt: z.string(), ...publishedInputs(operations.start, TASK_CHOICES) }))
      .min(1)
      .optional()
      .describe('Separate tasks, instead of prompt and name. The agents, model and base above are defaults'),
  },
  adapt: ({ tasks }) => ({ tasks }),
  alsoAllows: 'any command as a program',
  present: ({ agents, tasks, failures }) => ({
    fields: {
      agents: agents.map(withShortPrompt),
      ...(tasks.length > 0 && { tasks: tasks.map(withShortPrompt) }),
    },
    problems: failures.map(startProblem),
  }),
});

const list = operationTool(operations.list, {
  name: 'fleet_list',
  description:
    'List the repository\'s agents, with status, lines changed, usage, and what a waiting one asks. The status "ready" means only that it is idle: its work is whole if its outcome is "finished", and may not be if that is "failed", "interrupted" or "unknown".',
  offers: { all: 'The agents of all repositories' },
  extra: { offset: offsetInput },
  adapt: () => ({ usage: true }),
  present: (agents, _call, { offset }) => ({
    fields: { total: agents.length, agents: agents.slice(offset).map(withShortPrompt) },
  }),
});

const wait = operationTool(operations.wait, {
  name: 'fleet_wait',
  description:
    'Wait until agents have finished their turns. A timeout is an error that still gives each status; the agents work on, so call again.',
  offers: {
    names: 'Default: all',
    any: 'Return as soon as one gets there',
    until: 'Default: ready and exited. Add waiting to hear of an agent that needs an answer',
  },
  extra: { timeout_seconds: z.number().min(0).default(DEFAULT_WAIT_SECONDS) },
  adapt: ({ timeout_seconds }) => ({ timeoutMs: timeout_seconds * 1000 }),
  present({ agents, problem }, call) {
    if (agents.length === 0) call.warn('There are no agents to wait for.');
    return {
      fields: { agents },
      problems: [problem?.kind === 'timeout' ? { ...problem, hint: 'call fleet_wait again' } : problem],
    };
  },
});

const send = operationTool(operations.send, {
  name: 'fleet_send',
  description: 'Send a follow-up message to an agent. It is refused while the agent waits for an answer.',
  offers: { name: '', message: '', raw: 'Let the program take a leading ! or / as its own command' },
  alsoAllows: 'a message to a program that might run it',
  present: (delivery) => ({ fields: delivery }),
});

const kill = operationTool(operations.kill, {
  name: 'fleet_kill',
  description:
    'End agents and remove their worktrees and branches. All that they wrote is saved first, for `muster undo`.',
  offers: {
    names: 'The agents, or ["all"] for all of the repository',
    force: 'Go ahead even if there is work that cannot be saved',
  },
  present: (agents) => ({ fields: { agents }, problems: agents.map(({ problem }) => problem) }),
});

const diff = operationTool(operations.diff, {
  name: 'fleet_diff',
  description:
    "Show all of an agent's work, committed or not. A long patch comes in parts: pass next_offset as offset until it is null.",
  offers: {
    name: '',
    other: "Show instead how this agent's attempt differs from the first's",
    stat: 'Only list the files',
  },
  extra: { offset: offsetInput.describe('Where in the patch to go on') },
  present({ patch, ...fields }, call, { offset }) {
    if (patch === undefined) return { fields };
    const { page, next } = pageOf(patch, offset);
    if (next !== null)
      call.warn(
        `This part ends at ${next} of the patch's ${patch.length} characters. Go on with offset ${next}.`,
      );
    return { fields, exact: { patch: page, next_offset: next } };
  },
});

const compare = operationTool(operations.compare, {
  name: 'fleet_compare',
  description:
    "Run the project's checks on each attempt as it would land, run their new tests on one another, and rank them, best first. Lands nothing. The `verdict` on the first is proven, reviewed, agreed, only or undecided. On undecided, land nothing that the user has not chosen: follow `advice`. `flags` says how an attempt changed what the tests expect.",
  offers: {
    names: 'Attempts at one task. Default: the latest batch that has work',
    batch: 'A batch, such as b3, instead of names',
    ...CHECK_CHOICES,
  },
  present: (attempts) => ({
    exact: briefVerdict(attempts, { wait: wait.name, send: send.name }),
    fields: {
      attempts: attempts.map((attempt) => ({
        ...attempt,
        evidence: briefEvidence(attempt),
        lastMessage: attempt.lastMessage && shorten(attempt.lastMessage, MESSAGE_EXCERPT),
      })),
    },
    problems: attempts.map(({ problem }) => problem),
  }),
});

const conflicts = operationTool(operations.conflicts, {
  name: 'fleet_conflicts',
  description:
    'Show which agents would conflict with the branch or with each other, and an order to land them in.',
  offers: { into: INTO },
  present: ({ conflicts, order, problems }) => ({
    fields: { conflicts, order },
    problems: Object.entries(problems).map(([name, problem]) => ({
      ...problem,
      message: `${name}: ${problem.message}`,
    })),
  }),
});

const checkpoint = operationTool(operations.checkpoint, {
  name: 'fleet_checkpoint',
  description:
    "Land an agent's work: commit it, rebase it onto the branch, run the checks, and fast-forward the branch. On a conflict or a failed check nothing lands.",
  offers: {
    name: '',
    message: 'For the commit of pending work, or of a squash',
    squash: 'Land all the work as one commit',
    dryRun: 'Check and say what would land, and change nothing',
    kill: 'Kill the agent afterwards',
    resolve: 'Hand a conflict to the agent, and land once it is resolved',
    retry: 'How often to send a failed check to the agent and try again',
    ...CHECK_CHOICES,
  },
  extra: AGENT_TIMEOUT,
  adapt: inMilliseconds,
  present(landed, call) {
    if (landed.outcome !== 'nothing' && landed.checks.length === 0) call.warn('No check was run.');
    return { fields: landed, problems: [landed.kill?.problem] };
  },
});

const sync = operationTool(operations.sync, {
  name: 'fleet_sync',
  description:
    "Bring each agent's base branch into it, and keep its uncommitted work. An agent that is working, or whose work conflicts, is left as it is.",
  offers: { names: 'Default: all', resolve: 'Hand a conflict to the agent, and wait until it is resolved' },
  extra: AGENT_TIMEOUT,
  adapt: inMilliseconds,
  present: (agents) => ({ fields: { agents }, problems: agents.map(({ problem }) => problem) }),
});

const tasks = operationTool(operations.tasks, {
  name: 'fleet_tasks',
  description:
    "List the repository's backlog, oldest first. A task is blocked, queued, working, needs-you, failed, landed or cancelled, and has the `reason`, and the tasks that it comes `after`.",
  offers: {},
  extra: { offset: offsetInput },
  present: (all, _call, { offset }) => ({
    fields: { total: all.length, tasks: all.slice(offset).map(withShortPrompt) },
  }),
});

const TASK_NAMES = 'The tasks, by ids such as t3, or ["all"]';

const presentChanges = (changes: TaskChange[]) => ({
  fields: { changes: changes.map((change) => ({ ...change, task: withShortPrompt(change.task) })) },
  problems: changes.map(({ problem }) => problem),
});

const retryTasks = operationTool(operations.retryTasks, {
  name: 'fleet_tasks_retry',
  description:
    'Give tasks that failed, need the user or were cancelled another go. Finished work is tried again for landing; any other task is queued for new agents.',
  offers: {
    names: TASK_NAMES,
    fresh: 'Kill its agents, saving their work, and start with new ones',
    now: "Don't wait for the tasks that it comes after, nor heed the limit on cost",
  },
  present: presentChanges,
});

const cancelTasks = operationTool(operations.cancelTasks, {
  name: 'fleet_tasks_cancel',
  description:
    'Give tasks up, and kill their agents, saving their work. The tasks that come after them stay blocked.',
  offers: { names: TASK_NAMES },
  present: presentChanges,
});

export const FLEET_TOOLS = [
  start,
  list,
  wait,
  send,
  kill,
  diff,
  compare,
  conflicts,
  checkpoint,
  sync,
  tasks,
  retryTasks,
  cancelTasks,
];
