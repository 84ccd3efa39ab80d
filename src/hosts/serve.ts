/** muster on a host. */

import type { Readable, Writable } from 'node:stream';
import type { Context } from '../fleet/context.ts';
import { resolvePaths } from '../state/paths.ts';
import { REPAIR_STEPS } from './doctor/check-agents.ts';
import { INSPECT } from './doctor/check-hosts.ts';
import { PLACE } from './steps/create-worktree.ts';
import { EXPECT_KEPT } from './steps/kept.ts';
import { LANDING_STEPS } from './steps/landing.ts';
import { MEASURE_STEPS } from './steps/measure.ts';
import { MIRROR } from './steps/mirror.ts';
import { OBSERVE } from './steps/read-status.ts';
import { REMOVAL_STEPS } from './steps/removal.ts';
import { SNAPSHOT } from './steps/snapshots.ts';
import { LIFECYCLE_STEPS } from './steps/start-stop.ts';
import { STEERING_STEPS } from './steps/terminal.ts';
import { PING } from './transport/link.ts';
import { type Step, serveSteps } from './transport/stream.ts';

const TWIN_STEPS = [
  SNAPSHOT,
  ...MEASURE_STEPS,
  ...STEERING_STEPS,
  ...LANDING_STEPS,
  ...LIFECYCLE_STEPS,
  ...REMOVAL_STEPS,
];

const STEPS: Step[] = [
  PING,
  INSPECT,
  MIRROR,
  EXPECT_KEPT,
  PLACE,
  OBSERVE,
  ...REPAIR_STEPS,
  ...TWIN_STEPS.map(({ step }) => step),
];

/** Its data and its tmux server are under `root`, apart from those of a muster that is used on that machine. */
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
