/** The lead's tools that start, instruct and remove workers. */

import * as z from 'zod';
import { BUILTIN } from '../../agents/programs/builtin.ts';
import { nameKept } from '../../base/text/kept-words.ts';
import { count } from '../../base/text/words.ts';
import { clip, oneLine } from '../../coder/tools/bounds.ts';
import { killAgents } from '../../fleet/kill/kill.ts';
import { sendMessage } from '../../fleet/messages/send.ts';
import { startAgents } from '../../fleet/start/start.ts';
import { checkRoom } from '../../fleet/start/worker-limits.ts';
import { checkModelMessage, checkModelTasks } from '../../operations/model-input.ts';
import { findWorker, findWorkers, namesOf, refusal, teamTool } from './define.ts';

/** An excerpt of this length is enough to tell tasks apart. A permission request shows each task whole. */
const EXCERPT_CHARS = 100;

const excerpt = (text: string) => clip(oneLine(text), EXCERPT_CHARS);

const task = z.strictObject({
  prompt: z.string().describe('The whole task. The worker sees nothing else of this conversation'),
  name: z.string().optional().describe('A short name for the worker; further attempts get NAME-2, NAME-3'),
  attempts: z.int().min(1).default(1).describe('How many workers try it, as rivals'),
  program: z
    .string()
    .regex(/^[^,:]+$/, 'give the name of one program')
    .default(BUILTIN),
  model: z.string().optional().describe("Default: yours for builtin, else the program's own"),
});

/** The prompt is indented, so that none of its lines can pass for another task. */
function describeTask({ name, program, model, attempts, prompt }: z.infer<typeof task>): string {
  const facts = [name, program, model, attempts > 1 && `${attempts} attempts`].filter(Boolean).join(', ');
  return `${oneLine(facts)}:\n${prompt.trimEnd().replace(/^/gm, '  ')}`;
}

const start = teamTool({
  name: 'start_workers',
  description:
    'Start workers, each in its own git worktree. Returns once they have started: follow with wait_for_workers.',
  kind: 'other',
  input: z.strictObject({
    tasks: z.array(task).min(1),
    dirty: z.boolean().default(false).describe("Give them the checkout's uncommitted changes too"),
  }),
  async prepare(input, { ctx, team, tool, config, workers }) {
    const total = input.tasks.reduce((sum, { attempts }) => sum + attempts, 0);
    checkRoom(config, workers, total);
    const tasks = input.tasks.map(({ prompt, name, program, attempts, model }) => ({
      prompt,
      name,
      agents: `${program}:${attempts}`,
      model: model ?? (program === BUILTIN ? tool.model : undefined),
    }));
    // A worker needs the keys that the lead's other processes are denied.
    const keyed = { ...ctx, env: team.ctx.env };
    await checkModelTasks(keyed, tasks, refusal);
    const heading = `start ${count(total, 'worker')}${input.dirty ? ' with your uncommitted changes' : ''}`;
    return {
      title: `${heading}: ${input.tasks.map(({ prompt }) => excerpt(prompt)).join('; ')}`,
      detail: [heading, ...input.tasks.map(describeTask)].join('\n'),
      async run() {
        const lead = { conversation: team.conversation, autonomy: tool.autonomy };
        const { agents, failures } = await startAgents(keyed, { tasks, dirty: input.dirty }, lead);
        const lines = [
          ...agents.map(
            ({ name, program, status, base, url, prompt }) =>
              `${name} (${program}, from ${base}${url ? `, serving ${url}` : ''}) is ${status}: ${excerpt(prompt)}`,
          ),
          ...failures.map(({ name, problem }) => `${name} did not start: ${problem.message}`),
        ];
        return { text: lines.join('\n'), isError: failures.length > 0 };
      },
    };
  },
});

const message = teamTool({
  name: 'message_worker',
  description:
    'Send a worker a follow-up, then wait for it again. Refused while it has a request open, which only the user answers.',
  kind: 'other',
  input: z.strictObject({ name: z.string(), message: z.string() }),
  async prepare({ name, message }, call) {
    const worker = findWorker(call, name);
    await checkModelMessage(call.ctx, worker, message, refusal);
    return {
      title: `message ${worker.name}: ${excerpt(message)}`,
      detail: `message ${worker.name}:\n${message}`,
      async run() {
        const { confirmed } = await sendMessage(call.ctx, { name: worker.id, message });
        return {
          text: confirmed ? `${worker.name} took it.` : `Sent, but ${worker.name} was not seen to take it.`,
        };
      },
    };
  },
});

const dismiss = teamTool({
  name: 'dismiss_workers',
  description:
    'End workers and remove their worktrees. All that they wrote is saved, for the user to bring back.',
  kind: 'other',
  input: z.strictObject({ names: z.array(z.string()).min(1) }),
  async prepare({ names }, call) {
    const workers = findWorkers(call, names);
    return {
      title: `dismiss ${namesOf(workers)}`,
      async run() {
        const results = await killAgents(call.ctx, { names: workers.map(({ id }) => id) });
        const lines = results.flatMap(({ name, killed, snapshot, kept, problem }) => [
          ...(killed ? [`Dismissed ${name}.${snapshot ? ` Its work is saved as ${snapshot}.` : ''}`] : []),
          ...(kept ? [`Also kept: ${nameKept(kept)}.`] : []),
          ...(problem ? [problem.message] : []),
        ]);
        return { text: lines.join('\n'), isError: results.some(({ problem }) => problem) };
      },
    };
  },
});

export const STEERING_TOOLS = [start, message, dismiss];
