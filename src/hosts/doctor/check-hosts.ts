/**
 * Checks that each host answers, and reports worktrees and pods that belong to no agent. Those may hold work,
 * so none is deleted.
 */

import fs from 'node:fs';
import * as z from 'zod';
import { toProblem } from '../../base/error.ts';
import { count } from '../../base/text/words.ts';
import type { Context } from '../../fleet/context.ts';
import type { Finding } from '../../fleet/doctor/finding.ts';
import { checkTools } from '../../fleet/doctor/tools.ts';
import { readConfig } from '../../fleet/project.ts';
import { type HostAddress, hostAddressSchema } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { machineOf, resolveHost } from '../machines/find-machine.ts';
import { type ClusterHost, kubectlFor } from '../machines/kubernetes.ts';
import { NoAnswerError } from '../machines/machine.ts';
import { LABELS } from '../machines/pod.ts';
import { linkTo } from '../transport/link.ts';
import type { Step } from '../transport/stream.ts';

const inspection = z.object({
  tools: z.array(
    z.object({ level: z.enum(['ok', 'note', 'problem']), message: z.string(), hint: z.string().optional() }),
  ),
  agents: z.array(
    z.object({ id: z.string(), name: z.string(), worktree_path: z.string(), session: z.string() }),
  ),
  tmuxDir: z.string(),
});

export const INSPECT: Step<null, z.infer<typeof inspection>> = {
  name: 'inspect',
  input: z.null(),
  output: inspection,
  run: async (ctx) =>
    inspection.parse({
      tools: await checkTools(ctx),
      agents: readAgents(ctx.paths).filter(({ worktree_path }) => fs.existsSync(worktree_path)),
      tmuxDir: ctx.env.TMUX_TMPDIR,
    }),
};

type Found = Omit<Finding, 'subject'>;

/**
 * The ids of this machine's agents. Read them after the host answers, so that an agent which starts meanwhile
 * is not reported.
 */
const recorded = (ctx: Context) => new Set(readAgents(ctx.paths).map(({ id }) => id));

async function checkShared(ctx: Context, host: HostAddress): Promise<Found[]> {
  const machine = machineOf(ctx, { id: '', host });
  await machine.provide(ctx);
  const { tools, agents, tmuxDir } = await linkTo(machine).ask(ctx, INSPECT, null);
  const lacks = tools.filter(({ level }) => level !== 'ok');
  const ids = recorded(ctx);
  const strays = agents
    .filter(({ id }) => !ids.has(id))
    .map(
      ({ name, worktree_path, session }): Found => ({
        level: 'note',
        message: `${worktree_path} is left from ${name}, and may hold work`,
        hint: `take it back by undoing its kill (muster history), or there, delete that folder and end it: TMUX_TMPDIR=${tmuxDir} tmux kill-session -t =${session}`,
      }),
    );
  const ok: Found = {
    level: 'ok',
    message: `answers, with ${tools.map(({ message }) => message).join(' and ')}`,
  };
  return [...(lacks.length > 0 ? lacks : [ok]), ...strays];
}

const listSchema = z.object({
  items: z.array(
    z.object({
      kind: z.string(),
      metadata: z.object({
        name: z.string(),
        labels: z.record(z.string(), z.string()),
        deletionTimestamp: z.string().optional(),
      }),
    }),
  ),
});

async function checkCluster(ctx: Context, host: ClusterHost): Promise<Found[]> {
  const { kubectl, flags } = kubectlFor(ctx, host);
  const kinds = host.kubernetes.hasVolume ? 'pods,persistentvolumeclaims' : 'pods';
  const text = await kubectl(
    ['get', kinds, `--selector=${LABELS.installation}=${host.installation}`, '--output=json'],
    { timeoutMs: 10_000 },
  );
  const items = listSchema
    .parse(JSON.parse(text))
    .items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const ids = recorded(ctx);
  const command = ['kubectl', ...flags].join(' ');
  const strays = items
    .filter(({ metadata }) => !ids.has(metadata.labels[LABELS.agent] ?? ''))
    .map(
      ({ kind, metadata: { name } }): Found => ({
        level: 'problem',
        message: `the ${kind === 'Pod' ? 'pod' : 'volume claim'} ${name} belongs to no agent, and may hold work`,
        hint: `take it back by undoing its kill (muster history), or delete it: ${command} delete ${kind.toLowerCase()} ${name}`,
      }),
    );
  const pods = items.filter(({ kind }) => kind === 'Pod').length;
  return [
    { level: 'ok', message: `answers, with ${count(pods, 'pod')} in ${host.kubernetes.namespace}` },
    ...strays,
  ];
}

export async function diagnoseHosts(ctx: Context): Promise<Finding[]> {
  // A config that can't be read has a finding of its own.
  const config = await readConfig(ctx).catch(() => undefined);
  const seen = new Set<string>();
  async function check(subject: string, finding: Promise<HostAddress>): Promise<Finding[]> {
    const found = await finding
      .then((host) => {
        const key = JSON.stringify(hostAddressSchema.parse(host));
        if (seen.has(key)) return [];
        seen.add(key);
        return 'ssh' in host ? checkShared(ctx, host) : checkCluster(ctx, host);
      })
      .catch((error): Found[] => {
        const { message, hint } = toProblem(error);
        // The hint for a host that doesn't answer is to run doctor, which is no help here.
        return [{ level: 'problem', message, hint: error instanceof NoAnswerError ? undefined : hint }];
      });
    return found.map((each) => ({ ...each, subject }));
  }
  // The agents' stored hosts are checked too, because a name may have stood for another machine when they
  // started.
  const checks = [
    ...readAgents(ctx.paths).flatMap(({ host }) => (host ? check(host.name, Promise.resolve(host)) : [])),
    ...(config
      ? Object.keys(config.hosts ?? {}).map((name) => check(name, resolveHost(ctx, name, config)))
      : []),
  ];
  return (await Promise.all(checks)).flat();
}
