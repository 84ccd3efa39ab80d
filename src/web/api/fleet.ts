import { answerAgent } from '../../fleet/answer.ts';
import { checkpoint } from '../../fleet/checkpoint.ts';
import { listPrograms, listRepositories } from '../../fleet/choices.ts';
import { compare } from '../../fleet/compare.ts';
import { findConflicts } from '../../fleet/conflicts.ts';
import { listHistory } from '../../fleet/history.ts';
import { killAgents } from '../../fleet/kill.ts';
import { pick } from '../../fleet/pick.ts';
import { openProject, readSafeConfig } from '../../fleet/project.ts';
import { resumeAgents } from '../../fleet/resume.ts';
import { sendMessage } from '../../fleet/send.ts';
import { startAgents } from '../../fleet/start.ts';
import { stopAgents } from '../../fleet/stop.ts';
import { undo } from '../../fleet/undo.ts';
import { type FleetUpdate, watchFleet } from '../../fleet/watch.ts';
import type { Call, Topic, WebContext } from './define.ts';

/** A prompt may be 1 MiB, and the whole fleet is sent at each change. */
const MAX_PROMPT_CHARS = 2000;

/** Their names alone, since a host's settings may hold keys. */
async function hosts(ctx: WebContext): Promise<string[]> {
  const config = await readSafeConfig(ctx, (await openProject(ctx)).checkout);
  return Object.keys(config.hosts ?? {});
}

export const FLEET_CALLS = {
  repositories: (ctx) => listRepositories(ctx, ctx.roots),
  programs: listPrograms,
  hosts,
  start: startAgents,
  send: sendMessage,
  answer: answerAgent,
  compare,
  conflicts: findConflicts,
  checkpoint,
  pick,
  stop: stopAgents,
  resume: resumeAgents,
  kill: killAgents,
  history: listHistory,
  undo,
} satisfies Record<string, Call>;

const fleet: Topic<undefined, FleetUpdate> = {
  run: (ctx, _, send) =>
    watchFleet(
      ctx,
      { all: true, usage: true },
      {
        onUpdate: ({ agents, problem }) =>
          send({
            agents: agents.map((agent) => ({ ...agent, prompt: agent.prompt.slice(0, MAX_PROMPT_CHARS) })),
            problem,
          }),
        onNotice() {},
      },
    ),
};

export const FLEET_TOPICS = { fleet };
