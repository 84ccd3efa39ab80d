/** muster on a host. */

import type { Readable, Writable } from 'node:stream';
import type { Context } from '../fleet/context.ts';
import { resolvePaths } from '../state/paths.ts';
import { INSPECT } from './doctor.ts';
import { EXPECT_KEPT } from './kept.ts';
import { LANDING_STEPS } from './landing.ts';
import { LIFECYCLE_STEPS } from './lifecycle.ts';
import { PING } from './link.ts';
import { MEASURE_STEPS } from './measure.ts';
import { MIRROR } from './mirror.ts';
import { OBSERVE } from './observe.ts';
import { PLACE } from './place.ts';
import { REMOVAL_STEPS } from './removal.ts';
import { REPAIR_STEPS } from './repair.ts';
import { SNAPSHOT } from './snapshots.ts';
import { STEERING_STEPS } from './steering.ts';
import { type Step, serveSteps } from './stream.ts';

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
