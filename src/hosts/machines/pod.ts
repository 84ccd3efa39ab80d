/**
 * Builds the manifests for an agent's pod and volume claim, and reads a pod's state from what the cluster
 * reports.
 */
import * as z from 'zod';
import type { KubernetesSettings } from '../../config/hosts.ts';
import type { Template } from './pod-template.ts';

export const CONTAINER = 'agent';
export const LABELS = { installation: 'muster/installation', agent: 'muster/agent-id' };

const WORK_DIR = '/muster';

export const podName = (agentId: string) => `muster-${agentId}`;

type Owner = { id: string; installation: string };

const metadataOf = ({ id, installation }: Owner, { labels, ...rest }: Template['metadata'] = {}) => ({
  ...rest,
  name: podName(id),
  labels: {
    ...labels,
    'app.kubernetes.io/managed-by': 'muster',
    [LABELS.installation]: installation,
    [LABELS.agent]: id,
  },
});

export const claimManifest = (owner: Owner, { volume, storageClass }: KubernetesSettings) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: metadataOf(owner),
  spec: {
    accessModes: ['ReadWriteOnce'],
    storageClassName: storageClass,
    resources: { requests: { storage: volume } },
  },
});

/** Lays muster's settings over the user's template, whose first container becomes the agent's. */
export function podManifest(owner: Owner, settings: KubernetesSettings, { metadata, spec }: Template) {
  const { image, cpu, memory, secrets = [], volume } = settings;
  const [own, ...others] = spec.containers;
  // With the home folder on the volume, the programs' own conversations outlast the pod too.
  const home = volume ? [{ name: 'HOME', value: `${WORK_DIR}/home` }] : [];
  const container = {
    ...own,
    name: CONTAINER,
    image,
    command: ['sh', '-c', 'trap exit TERM; while :; do sleep 3600 & wait; done'],
    env: [...home, ...(own?.env ?? []), { name: 'MUSTER_HOST_DIR', value: WORK_DIR }],
    envFrom: [...(own?.envFrom ?? []), ...secrets.map((name) => ({ secretRef: { name } }))],
    volumeMounts: [...(own?.volumeMounts ?? []), { name: 'muster', mountPath: WORK_DIR }],
    resources: {
      ...own?.resources,
      requests: { ...own?.resources?.requests, ...(cpu && { cpu }), ...(memory && { memory }) },
    },
  };
  const storage = volume ? { persistentVolumeClaim: { claimName: podName(owner.id) } } : { emptyDir: {} };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadataOf(owner, metadata),
    spec: {
      automountServiceAccountToken: false,
      // This makes the pod's pause container process 1, which reaps the orphans that tmux and the programs
      // leave.
      shareProcessNamespace: true,
      terminationGracePeriodSeconds: 2,
      ...spec,
      // A container that runs out of memory restarts in the same pod, which keeps the agent's work.
      restartPolicy: 'Always',
      containers: [container, ...others],
      volumes: [...spec.volumes, { name: 'muster', ...storage }],
    },
  };
}

const why = z.object({ reason: z.string().optional(), message: z.string().optional() });

const containerStatuses = z
  .array(
    z.object({
      name: z.string(),
      state: z.object({ running: z.unknown().optional(), waiting: why.optional() }),
    }),
  )
  .default([]);

export const podSchema = z.object({
  metadata: z.object({ deletionTimestamp: z.string().optional() }),
  status: why.extend({
    phase: z.string().default('Pending'),
    conditions: z.array(why.extend({ type: z.string(), status: z.string() })).default([]),
    containerStatuses,
    initContainerStatuses: containerStatuses,
  }),
});

/** A `stuck` pod won't start without help. A `pending` one may, as when the cluster adds a node. */
export type PodState = {
  state: 'running' | 'pending' | 'stuck' | 'leaving' | 'ended' | 'missing';
  reason: string;
};

const STUCK =
  /^(ErrImageNeverPull|InvalidImageName|ImagePullBackOff|CreateContainer\w*Error|RunContainerError|CrashLoopBackOff)$/;

const inWords = ({ reason, message }: z.infer<typeof why>) => [reason, message].filter(Boolean).join(': ');

export function readPod(pod: z.infer<typeof podSchema> | undefined): PodState {
  if (!pod) return { state: 'missing', reason: 'its pod is gone' };
  const { metadata, status } = pod;
  if (status.phase === 'Failed' || status.phase === 'Succeeded')
    return { state: 'ended', reason: `its pod has ended (${inWords(status) || status.phase})` };
  if (metadata.deletionTimestamp) return { state: 'leaving', reason: 'its pod is being deleted' };
  if (status.containerStatuses.some(({ name, state }) => name === CONTAINER && state.running))
    return { state: 'running', reason: '' };
  const waiting = [...status.initContainerStatuses, ...status.containerStatuses].flatMap(
    ({ state }) => state.waiting ?? [],
  );
  const stuck = waiting.find(({ reason = '' }) => STUCK.test(reason));
  if (stuck) return { state: 'stuck', reason: inWords(stuck) };
  const unmet = status.conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  return { state: 'pending', reason: inWords(unmet ?? waiting[0] ?? { reason: status.phase }) };
}
