import { checkpoint } from '../../fleet/checkpoint/checkpoint.ts';
import { compare } from '../../fleet/compare/compare.ts';
import { pick } from '../../fleet/compare/pick.ts';
import { findConflicts } from '../../fleet/conflicts/conflicts.ts';
import { killAgents } from '../../fleet/kill/kill.ts';
import { type FleetUpdate, watchFleet } from '../../fleet/list/watch.ts';
import { answerAgent } from '../../fleet/messages/approve-deny.ts';
import { sendMessage } from '../../fleet/messages/send.ts';
import { openProject, readSafeConfig } from '../../fleet/project.ts';
import { resumeAgents } from '../../fleet/session/resume.ts';
import { stopAgents } from '../../fleet/session/stop.ts';
import { listPrograms, listRepositories } from '../../fleet/start/form-options.ts';
import { startAgents } from '../../fleet/start/start.ts';
import { listHistory } from '../../fleet/undo/list-history.ts';
import { undo } from '../../fleet/undo/undo.ts';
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
