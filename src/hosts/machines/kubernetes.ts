/**
 * The machine for an agent in a Kubernetes cluster. Each agent has a pod, reached through the user's own
 * kubectl.
 */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { MusterError, toProblem } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import { poll } from '../../base/poll.ts';
import { run } from '../../base/run.ts';
import { formatDuration } from '../../base/text/duration.ts';
import type { KubernetesSettings } from '../../config/hosts.ts';
import type { Context } from '../../fleet/context.ts';
import { readConfig } from '../../fleet/project.ts';
import type { HostAddress } from '../../state/record.ts';
import { type Argv, lastLine, type Machine } from './machine.ts';
import { CONTAINER, claimManifest, type PodState, podManifest, podName, podSchema, readPod } from './pod.ts';
import { settingsOf } from './settings.ts';

export type ClusterHost = Extract<HostAddress, { kubernetes: unknown }>;

const REQUEST_TIMEOUT_MS = 30_000;
const EXPLAIN_TIMEOUT_MS = 8000;
const POLL_MS = 1000;
const START_TIMEOUT_MS = 5 * 60_000;

/**
 * This script runs its arguments, and ends them when its input closes. That happens even if muster is killed.
 */
const UNTIL_INPUT_ENDS = 'exec 3<&0; { cat <&3; kill 0; } >/dev/null & exec "$@"';

/**
 * Runs kubectl with the kubeconfig, context and namespace that the agent was started with, whatever is
 * current now.
 */
export function kubectlFor(ctx: Context, { name, kubernetes }: ClusterHost) {
  const env = { ...ctx.env, KUBECONFIG: kubernetes.kubeconfig };
  const flags = [`--context=${kubernetes.context}`, `--namespace=${kubernetes.namespace}`];
  async function kubectl(
    args: string[],
    { input, timeoutMs = REQUEST_TIMEOUT_MS }: { input?: string; timeoutMs?: number } = {},
  ) {
    const { code, stdout, stderr, timedOut } = await run({ cwd: '/', env }, 'kubectl', [...flags, ...args], {
      input,
      timeoutMs,
    });
    if (code === 0) return stdout;
    const reason = timedOut ? `no answer in ${formatDuration(timeoutMs)}` : lastLine(stderr);
    throw new MusterError('failed', `kubectl ${args[0]} failed on ${name}: ${reason}`);
  }
  return { kubectl, env, flags };
}

const viewSchema = z.object({
  contexts: z.tuple([
    z.object({ name: z.string(), context: z.object({ namespace: z.string().optional() }) }),
  ]),
});

/** Fills in what the settings leave to kubectl's current context, so that it can be stored with an agent. */
export async function clusterOf(
  ctx: Context,
  { context, namespace, volume }: KubernetesSettings,
): Promise<ClusterHost['kubernetes']> {
  const args = ['config', 'view', '--minify', '--output=json', ...(context ? [`--context=${context}`] : [])];
  const { stdout, stderr } = await run(ctx, 'kubectl', args, { timeoutMs: REQUEST_TIMEOUT_MS });
  const [found] = parseJson(viewSchema, stdout)?.contexts ?? [];
  if (!found)
    throw new MusterError('usage', `kubectl has no ${context ? `context ${context}` : 'current context'}.`, {
      output: stderr,
      hint: 'list them: kubectl config get-contexts',
    });
  const files = ctx.env.KUBECONFIG?.split(path.delimiter).filter(Boolean);
  return {
    kubeconfig: files?.map((file) => path.resolve(ctx.cwd, file)).join(path.delimiter),
    context: found.name,
    namespace: namespace ?? found.context.namespace ?? 'default',
    hasVolume: volume !== undefined,
  };
}

export function podMachine(outer: Context, host: ClusterHost, id: string): Machine {
  const { kubectl, env, flags } = kubectlFor(outer, host);
  const pod = podName(id);
  const { hasVolume } = host.kubernetes;
  const remove = (kind: string) => kubectl(['delete', kind, pod, '--ignore-not-found', '--wait=false']);
  const get = (kind: string, timeoutMs?: number) =>
    kubectl(['get', kind, pod, '--ignore-not-found', '--output=json'], { timeoutMs });

  // With --raw, the cluster refuses a misspelt field without kubectl first fetching the whole schema.
  function submit(resource: string, object: unknown) {
    const address = `/api/v1/namespaces/${host.kubernetes.namespace}/${resource}?fieldValidation=Strict`;
    return kubectl(['create', `--raw=${address}`, '--filename=-'], { input: JSON.stringify(object) });
  }

  async function readState(timeoutMs?: number): Promise<PodState> {
    const text = await get('pod', timeoutMs);
    return readPod(text.trim() === '' ? undefined : podSchema.parse(JSON.parse(text)));
  }

  /**
   * Creates the pod and its volume claim. Returns false while a killed agent's claim is still being deleted,
   * because that can be neither used nor made again.
   */
  async function create(ctx: Context, configured: KubernetesSettings): Promise<boolean> {
    // The record decides whether there is a volume. A change of config must not take one away, nor add one
    // that kill would leave behind.
    const settings = { ...configured, volume: hasVolume ? (configured.volume ?? '10Gi') : undefined };
    const owner = { id, installation: host.installation };
    const { readTemplate } = await import('./pod-template.ts');
    const manifest = podManifest(owner, settings, await readTemplate(ctx.paths, settings.podTemplate));
    const claim = hasVolume ? parseJson(podSchema.pick({ metadata: true }), await get('pvc')) : undefined;
    if (claim?.metadata.deletionTimestamp) return false;
    if (hasVolume && !claim) await submit('persistentvolumeclaims', claimManifest(owner, settings));
    await submit('pods', manifest);
    return true;
  }

  async function provide(ctx: Context): Promise<void> {
    let now = await readState();
    if (now.state === 'running') return;
    const settings = settingsOf(ctx, await readConfig(ctx), host.name).kubernetes;
    if (!settings)
      throw new MusterError(
        'usage',
        `The host ${host.name} is no longer a cluster in ${ctx.paths.userConfig}.`,
      );
    const { startTimeout: timeoutMs = START_TIMEOUT_MS } = settings;
    let isCreated = false;
    const obstacle = () =>
      now.state === 'missing' && !isCreated ? 'its old volume claim is still being deleted' : now.reason;
    const advance = async (): Promise<boolean> => {
      if (now.state === 'stuck' || (isCreated && (now.state === 'ended' || now.state === 'missing')))
        throw new MusterError('failed', `The pod ${pod} can't start on ${host.name}: ${now.reason}`);
      if (now.state === 'ended') await remove('pod');
      if (now.state === 'missing') isCreated = await create(ctx, settings);
      if (now.state === 'pending' || !isCreated) ctx.progress(`Waiting for the pod ${pod}: ${obstacle()}`);
      await sleep(POLL_MS, undefined, { signal: ctx.signal });
      now = await readState();
      return now.state === 'running';
    };
    if (await poll(advance, { timeoutMs, everyMs: 0, signal: ctx.signal })) return;
    throw new MusterError(
      'timeout',
      `The pod ${pod} didn't start on ${host.name} in ${formatDuration(timeoutMs)}: ${obstacle()}`,
      {
        hint: 'to wait longer, set startTimeout for this host',
      },
    );
  }

  return {
    host,
    key: pod,
    env,
    hasVolume,
    command: (argv, { isTerminal } = {}): Argv => [
      'kubectl',
      ...flags,
      'exec',
      isTerminal ? '-it' : '-i',
      pod,
      `--container=${CONTAINER}`,
      '--',
      ...argv,
    ],
    async forward({ here, there, signal, onOpen }) {
      const args = [...flags, 'port-forward', '--address=127.0.0.1', `pod/${pod}`, `${here}:${there}`];
      const child = spawn('sh', ['-c', UNTIL_INPUT_ENDS, 'sh', 'kubectl', ...args], {
        env,
        detached: true,
        stdio: ['pipe', 'pipe', 'ignore'],
      });
      signal.addEventListener('abort', () => child.stdin.destroy());
      // kubectl prints "Forwarding from" once it is listening.
      child.stdout.once('data', onOpen).resume();
      await once(child, 'exit');
    },
    provide,
    explain: (symptom) =>
      readState(EXPLAIN_TIMEOUT_MS).then(
        ({ state, reason }) => ({
          isGone: ['missing', 'ended', 'leaving'].includes(state),
          reason: reason || symptom,
        }),
        (error) => ({ isGone: false, reason: toProblem(error).message }),
      ),
    async release() {
      await remove('pod');
      if (hasVolume) await remove('pvc');
    },
  };
}
