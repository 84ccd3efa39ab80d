/**
 * What the cockpit's keys do. Each calls the same use case as its command, and loads it only then. An agent is
 * addressed by its id, because its name may have passed to another agent since the list was drawn.
 */
import { MusterError, type Problem, toError } from '../base/error.ts';
import { describeSync } from '../base/text/sync-words.ts';
import { listed } from '../base/text/words.ts';
import { findAgent } from '../fleet/agent/find.ts';
import type { Context } from '../fleet/context.ts';
import { attachAgent } from '../fleet/session/attach.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import type { AgentIntent, Report, StartIntent } from '../ui/cockpit/state.ts';
import { oneLine } from '../ui/escape.ts';
import type { LiveScreen } from '../ui/live-screen.ts';
import { renderDelivery, renderKills, renderLanding } from '../ui/reports.ts';
import { type Colours, PLAIN } from '../ui/terminal.ts';

/** A line for the banner, a longer report, or nothing to say. */
export type Result = string | Report | undefined;

type Action = (
  ctx: Context,
  intent: AgentIntent,
  terminal: { screen: LiveScreen; colours: Colours },
) => Promise<Result>;

function throwFirst(results: readonly { problem?: Problem | undefined }[]): void {
  for (const { problem } of results) if (problem) throw toError(problem);
}

/** The agent, and the request that was on the screen when the key was pressed. No other is answered. */
function shownRequest({ id, name, request }: AgentJson) {
  if (!request) throw new MusterError('failed', `${name} is not asking anything.`);
  return { name: id, request: request.id };
}

const approveOrDeny =
  (answer: 'approve' | 'deny', past: string): Action =>
  async (ctx, { agent }) => {
    const { answerAgent } = await import('../fleet/messages/approve-deny.ts');
    const { request } = await answerAgent(ctx, { ...shownRequest(agent), answer });
    return `${past} for ${agent.name}: ${request.summary}`;
  };

const pickAttempt: Action = async (ctx, { verb, agent }, { colours }) => {
  const { pick } = await import('../fleet/compare/pick.ts');
  const { renderComparison } = await import('../ui/compare-table.ts');
  const { attempts, landed, kills, problem } = await pick(
    ctx,
    verb === 'pick' ? { name: agent.id } : { batch: agent.batch },
  );
  const problems = [problem, ...kills.map((kill) => kill.problem)].flatMap((each) => each?.message ?? []);
  return {
    title: `pick from ${agent.batch}`,
    render: (width) => [
      ...(landed ? renderLanding(landed, colours) : []),
      ...problems.map((message) => colours.red(oneLine(message))),
      ...renderKills(kills),
      '',
      ...renderComparison(attempts, colours, width),
    ],
  };
};

export const ACTIONS: Record<AgentIntent['verb'], Action> = {
  async attach(ctx, { agent }, { screen }) {
    const found = await findAgent(ctx, agent.id);
    return void (await screen.handOver(() => attachAgent(ctx, found, 'agent', 'visit')));
  },
  async edit(ctx, { agent }, { screen }) {
    const { placeToVisit } = await import('../fleet/session/visit.ts');
    const { findFolderEditor, openFolder } = await import('../ui/editor.ts');
    const place = { cwd: placeToVisit(ctx, await findAgent(ctx, agent.id)).cwd, env: ctx.env };
    const editor = await findFolderEditor(place);
    await screen.handOver(() => openFolder(place, editor));
    return editor.isWindowed ? `Opened ${agent.name}'s worktree.` : undefined;
  },
  async send(ctx, { agent, text }) {
    const { sendMessage } = await import('../fleet/messages/send.ts');
    return renderDelivery(await sendMessage(ctx, { name: agent.id, message: text }))[0];
  },
  approve: approveOrDeny('approve', 'Approved'),
  deny: approveOrDeny('deny', 'Denied'),
  async answer(ctx, { agent, text }) {
    const { answerQuestion } = await import('../fleet/messages/answer-question.ts');
    const choices = text.split(/[\s,]+/).filter(Boolean);
    const { chosen } = await answerQuestion(ctx, { ...shownRequest(agent), choices });
    return `Answered ${agent.name}: ${listed(chosen)}`;
  },
  async sync(ctx, { agent }) {
    const results = await (await import('../fleet/sync/sync.ts')).syncAgents(ctx, { names: [agent.id] });
    throwFirst(results);
    return results.map(describeSync)[0];
  },
  async checkpoint(ctx, { agent, text }) {
    const { checkpoint } = await import('../fleet/checkpoint/checkpoint.ts');
    return renderLanding(
      await checkpoint(ctx, { name: agent.id, message: text.trim() || undefined }),
      PLAIN,
    )[0];
  },
  async compare(ctx, { agent }, { colours }) {
    const { compare } = await import('../fleet/compare/compare.ts');
    const { renderComparison } = await import('../ui/compare-table.ts');
    const attempts = await compare(ctx, { batch: agent.batch });
    return { title: `compare ${agent.batch}`, render: (width) => renderComparison(attempts, colours, width) };
  },
  pick: pickAttempt,
  'pick best': pickAttempt,
  async kill(ctx, { agent }) {
    const results = await (await import('../fleet/kill/kill.ts')).killAgents(ctx, { names: [agent.id] });
    throwFirst(results);
    return renderKills(results)[0];
  },
};

export async function start(ctx: Context, { task, text }: StartIntent): Promise<Result> {
  const { startAgents, startProblem } = await import('../fleet/start/start.ts');
  const { agents, failures } = await startAgents(ctx, { prompt: task, agents: text.trim() || undefined });
  throwFirst(failures.map((failure) => ({ problem: startProblem(failure) })));
  return `Started ${listed(agents.map(({ name }) => name))}.`;
}
