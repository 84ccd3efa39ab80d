import * as z from 'zod';
import { toProblem } from '../../base/error.ts';
import { readUsage } from '../../fleet/agent/adapter-records.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { measure } from '../../fleet/list/measure.ts';
import type { Elsewhere } from '../../fleet/remote-steps.ts';
import type { Measurements } from '../../fleet/status/agent-json.ts';
import { lineageOf, type Measured } from '../../fleet/work/read-work.ts';
import { changedPaths, listChanges, sizeOf } from '../../git/diff.ts';
import { portAnswers } from '../../ports/probe.ts';
import { usageSchema } from '../../socket/view-schema.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { machineOf } from '../machines/find-machine.ts';
import { AbsentError, isGone } from '../machines/machine.ts';
import { within } from '../transport/deadline.ts';
import { isForwarded } from './forward-ports.ts';
import { nothing, twinStep } from './remote-record.ts';
import { lastFetched, whyUnfetched } from './snapshots.ts';

const MEASURE = twinStep({
  name: 'measure',
  isLook: true,
  input: z.boolean(),
  output: z.object({
    size: z.object({ added: z.int(), removed: z.int() }).optional(),
    bulk: z.object({ version: z.string(), total: z.int() }).optional(),
    answers: z.boolean().optional(),
    fault: z.string().optional(),
    usage: usageSchema.optional(),
    tree: objectId.optional(),
  }),
  async run(ctx, twin, withUsage) {
    const { work, size, ...rest } = await measure(ctx, twin, withUsage);
    const tree = work && !work.isBulky ? await work.tree() : undefined;
    return { ...rest, size: size && { added: size.added, removed: size.removed }, tree };
  },
});

const USAGE = twinStep({
  name: 'usage',
  input: nothing,
  output: usageSchema.nullable(),
  run: async (ctx, twin) => (await readUsage(ctx, twin)) ?? null,
});

export const MEASURE_STEPS = [MEASURE, USAGE];

/** From the last snapshot, if that is what the host has now or the host no longer has any. */
async function fetchedWork(ctx: Context, agent: Agent, current?: string): Promise<Measured | undefined> {
  const last = lastFetched(ctx, agent);
  if (!last || (current !== undefined && current !== last.tree)) return undefined;
  const repository = repositoryOf(ctx, agent);
  const { base } = await lineageOf(ctx, agent, last.files.head, async () => last.moves ?? []);
  const changes = await listChanges(repository, [base, last.tree]);
  const paths = await changedPaths(repository, base, last.tree);
  return {
    ...sizeOf(changes),
    paths,
    agent,
    base,
    isBulky: false,
    version: `${base} ${last.tree}`,
    tree: async () => last.tree,
  };
}

/** For a dev server that answers on its host. */
async function probeForward(ctx: Context, port: number): Promise<Measurements> {
  if (await isForwarded(ctx, port)) return { answers: true };
  // Asked again, since the forward may have opened meanwhile.
  const isTaken = (await portAnswers(port)) && !(await isForwarded(ctx, port));
  return isTaken
    ? { fault: `another program has port ${port}; stop and resume the agent to get another` }
    : {};
}

async function measureThere(ctx: Context, agent: Agent, withUsage: boolean): Promise<Measurements> {
  try {
    const { tree, answers, ...rest } = await within(ctx, machineOf(ctx, agent), (limited) =>
      MEASURE.ask(limited, agent, withUsage),
    );
    // The host doesn't know what has become of the target, so its own measure is only for work not yet fetched.
    const work = tree ? await fetchedWork(ctx, agent, tree) : undefined;
    const unfetched = whyUnfetched(ctx, agent);
    return {
      ...rest,
      ...(answers && agent.port !== undefined && (await probeForward(ctx, agent.port))),
      ...(!rest.fault && unfetched && { fault: unfetched }),
      size: work ?? rest.size,
      work,
    };
  } catch (error) {
    if (!isGone(error)) throw error;
    const work = await fetchedWork(ctx, agent);
    return { size: work, work };
  }
}

export const measuring = {
  // The status says why a host doesn't answer.
  measure: (ctx, agent, withUsage) =>
    measureThere(ctx, agent, withUsage).catch((error) =>
      error instanceof AbsentError ? {} : { fault: toProblem(error).message },
    ),
  usage: async (ctx, agent) => (await USAGE.ask(ctx, agent, null).catch(() => null)) ?? undefined,
} satisfies Partial<Elsewhere>;
