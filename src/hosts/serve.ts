/** The part of muster that runs on a host, where it answers the steps that the user's machine asks for. */

import type { Readable, Writable } from 'node:stream';
import { findConversation, usageStep } from '../fleet/agent/adapter-records.ts';
import { readOtherBranch } from '../fleet/agent/branch.ts';
import type { Context } from '../fleet/context.ts';
import { chooseAnswer } from '../fleet/messages/answer-question.ts';
import { answerRequest } from '../fleet/messages/approve-deny.ts';
import { judgeAction } from '../fleet/messages/auto-approve.ts';
import { readRequestedChange } from '../fleet/messages/requested-change.ts';
import { deliver } from '../fleet/messages/send.ts';
import type { StepDeclaration } from '../fleet/remote-steps.ts';
import { lastMessageStep } from '../fleet/session/last-message.ts';
import { readOutput, screenOf } from '../fleet/session/logs.ts';
import { runIn } from '../fleet/session/run.ts';
import { readFrame, typeAt } from '../fleet/session/web-terminal.ts';
import { resolvePaths } from '../state/paths.ts';
import { REPAIR_STEPS } from './doctor/check-agents.ts';
import { INSPECT } from './doctor/check-hosts.ts';
import { toWireStep } from './steps/agent-step.ts';
import { selectWindow } from './steps/attach.ts';
import { CREATE_WORKTREE } from './steps/create-worktree.ts';
import { EXPECT_KEPT, keepOnHost } from './steps/kept.ts';
import { LANDING_STEPS } from './steps/landing.ts';
import { measureOnHost } from './steps/measure.ts';
import { MIRROR } from './steps/mirror.ts';
import { OBSERVE } from './steps/read-status.ts';
import { REMOVAL_STEPS } from './steps/removal.ts';
import { snapshotOnHost } from './steps/snapshots.ts';
import { LIFECYCLE_STEPS } from './steps/start-stop.ts';
import { SYNC_STEPS } from './steps/sync.ts';
import { PING } from './transport/link.ts';
import { type Step, serveSteps } from './transport/stream.ts';

/** The steps that act on one live agent. */
const AGENT_STEPS: { declaration: StepDeclaration }[] = [
  answerRequest,
  chooseAnswer,
  deliver,
  findConversation,
  judgeAction,
  keepOnHost,
  lastMessageStep,
  measureOnHost,
  readFrame,
  readOtherBranch,
  readOutput,
  readRequestedChange,
  runIn,
  screenOf,
  selectWindow,
  snapshotOnHost,
  typeAt,
  usageStep,
  ...LANDING_STEPS,
  ...LIFECYCLE_STEPS,
  ...REMOVAL_STEPS,
  ...SYNC_STEPS,
];

export const STEPS: Step[] = [
  PING,
  INSPECT,
  MIRROR,
  EXPECT_KEPT,
  CREATE_WORKTREE,
  OBSERVE,
  ...REPAIR_STEPS,
  ...AGENT_STEPS.map(({ declaration }) => toWireStep(declaration)),
];

/**
 * Answers steps on standard input and output until the connection closes. The data folder and tmux server are
 * under `root`, so that they stay apart from those of anyone who uses muster on the host itself.
 */
export async function serveHost(
  ctx: Context,
  streams: { stdin: Readable; stdout: Writable },
  root: string,
): Promise<number> {
  const there = {
    ...ctx,
    cwd: root,
    env: { ...ctx.env, TMUX_TMPDIR: root },
    paths: resolvePaths({ ...ctx.env, XDG_DATA_HOME: root }),
  };
  await serveSteps(there, STEPS, streams.stdin, streams.stdout);
  return 0;
}
