/** Measures a remote agent for `ls`: the size of its work, its usage, and whether its dev server answers. */
import * as z from 'zod';
import { toProblem } from '../../base/error.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Context, Hosts } from '../../fleet/context.ts';
import { measureHere } from '../../fleet/list/measure.ts';
import { defineStep } from '../../fleet/remote-steps.ts';
import type { Measurements } from '../../fleet/status/agent-json.ts';
import { baseTipOf, historyHead, lineageOf, type Measured } from '../../fleet/work/read-work.ts';
import { countBehind, readStanding, type Standing } from '../../fleet/work/standing.ts';
import { changedPaths, listChanges, sizeOf } from '../../git/diff.ts';
import { treeOf } from '../../git/refs.ts';
import { portAnswers } from '../../ports/probe.ts';
import { usageSchema } from '../../socket/view-schema.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone, NoAnswerError } from '../machines/machine.ts';
import { withReadDeadline } from '../transport/deadline.ts';
import { isForwarded } from './forward-ports.ts';
import { lastFetched, whyUnfetched } from './snapshots.ts';

export const measureOnHost = defineStep({
  name: 'measure',
  isReadOnly: true,
  input: z.boolean(),
  output: z.object({
    size: z.object({ added: z.int(), removed: z.int() }).optional(),
    bulk: z.object({ version: z.string(), total: z.int() }).optional(),
    answers: z.boolean().optional(),
    fault: z.string().optional(),
    usage: usageSchema.optional(),
    tree: objectId.optional(),
    unfinished: z.string().optional(),
    otherBranch: z.string().optional(),
  }),
  async run(ctx, agent, withUsage) {
    const { work, size, ...rest } = await measureHere(ctx, agent, withUsage);
    const tree = work && !work.isBulky ? await work.tree() : undefined;
    const unfinished = work?.standing.unfinished;
    return { ...rest, size: size && { added: size.added, removed: size.removed }, tree, unfinished };
  },
});

/**
 * Measures the work in the last snapshot. Gives undefined if the host's `current` tree is known and is
 * another.
 */
async function fetchedWork(ctx: Context, agent: Agent, current?: string): Promise<Measured | undefined> {
  const last = lastFetched(ctx, agent);
  if (!last || (current !== undefined && current !== last.tree)) return undefined;
  const repository = repositoryOf(ctx, agent);
  const { head } = last.files;
  const traced = await historyHead(repository, head, last.merging);
  const { base } = await lineageOf(ctx, agent, traced, async () => last.moves ?? []);
  const changes = await listChanges(repository, [base, last.tree]);
  const paths = await changedPaths(repository, base, last.tree);
  const [tip, committed] = await Promise.all([baseTipOf(repository, agent), treeOf(repository, head)]);
  const subject = {
    head,
    tip,
    base,
    paths,
    unfinished: last.unfinished,
    isCommitted: committed === last.tree,
  };
  return {
    ...sizeOf(changes),
    paths,
    agent,
    base,
    standing: await readStanding(ctx, repository, agent, subject),
    isBulky: false,
    version: `${base} ${last.tree}`,
    tree: async () => last.tree,
  };
}

/** The standing of an agent whose files have changed since its last snapshot. That still says which commits it has. */
async function unfetchedStanding(
  ctx: Context,
  agent: Agent,
  unfinished: string | undefined,
): Promise<Standing> {
  const repository = repositoryOf(ctx, agent);
  const last = lastFetched(ctx, agent);
  const behind =
    last && (await countBehind(ctx, repository, agent, last.files.head, await baseTipOf(repository, agent)));
  return { behind, unfinished, landed: false };
}

/** Checks that the local port leads to a dev server which is known to answer on its host. */
async function probeForward(ctx: Context, port: number): Promise<Measurements> {
  if (await isForwarded(ctx, port)) return { answers: true };
  // The service is asked again, because the forward may have opened meanwhile. If it has hung, the port may be its own.
  const isTaken = (await portAnswers(port)) && (await isForwarded(ctx, port)) === false;
  return isTaken
    ? { fault: `another program has port ${port}; stop and resume the agent to get another` }
    : {};
}

async function measureThere(ctx: Context, agent: Agent, withUsage: boolean): Promise<Measurements> {
  try {
    const { tree, answers, unfinished, ...rest } = await withReadDeadline(
      ctx,
      machineOf(ctx, agent),
      (limited) => measureOnHost(limited, agent, withUsage),
    );
    // The host doesn't know what has become of the target branch, so its size is used only for work that is
    // not yet fetched.
    const work = tree ? await fetchedWork(ctx, agent, tree) : undefined;
    const unfetched = whyUnfetched(ctx, agent);
    return {
      ...rest,
      ...(answers && agent.port !== undefined && (await probeForward(ctx, agent.port))),
      ...(!rest.fault && unfetched && { fault: unfetched }),
      size: work ?? rest.size,
      standing:
        work && work.standing.unfinished === unfinished
          ? work.standing
          : await unfetchedStanding(ctx, agent, unfinished),
      work,
    };
  } catch (error) {
    if (!isGone(error)) throw error;
    const work = await fetchedWork(ctx, agent);
    return { size: work, work };
  }
}

/** A host that doesn't answer is no fault here, because the agent's status already says so. */
export const measure: Hosts['measure'] = (ctx, agent, withUsage) =>
  measureThere(ctx, agent, withUsage).catch((error) =>
    error instanceof NoAnswerError ? {} : { fault: toProblem(error).message },
  );
