import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { podManifest, podSchema, readPod } from '../../../src/hosts/machines/pod.ts';
import { readTemplate } from '../../../src/hosts/machines/pod-template.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';

const container = (state, name = 'agent') => [{ name, state }];
const waiting = (reason) => container({ waiting: { reason } });

test.each([
  [{ phase: 'Running', containerStatuses: container({ running: {} }) }, 'running', ''],
  [{ phase: 'Running', containerStatuses: container({ running: {} }, 'sidecar') }, 'pending', 'Running'],
  [{ phase: 'Running', containerStatuses: container({ terminated: {} }) }, 'pending', 'Running'],
  [{ phase: 'Unknown' }, 'pending', 'Unknown'],
  [{ containerStatuses: waiting('ErrImagePull') }, 'pending', 'ErrImagePull'],
  [{ containerStatuses: waiting('ImagePullBackOff') }, 'stuck', 'ImagePullBackOff'],
  [{ initContainerStatuses: waiting('CrashLoopBackOff') }, 'stuck', 'CrashLoopBackOff'],
  [
    { phase: 'Failed', reason: 'Evicted', message: 'low on memory' },
    'ended',
    'its pod has ended (Evicted: low on memory)',
  ],
])('the status %j is %s', (status, state, reason) => {
  expect(readPod(podSchema.parse({ metadata: {}, status }))).toEqual({ state, reason });
});

function templateOf(text) {
  const { paths } = sandbox();
  writeFiles(path.dirname(paths.userConfig), { 'pod.yaml': text });
  return readTemplate(paths, 'pod.yaml');
}

const EXAMPLE = fs.readFileSync(
  path.join(import.meta.dirname, '../../../examples/kubernetes/pod.yaml'),
  'utf8',
);

test("a template adds to the pod, and can't take away what muster finds it by", async () => {
  const metadata = 'metadata: {name: mine, labels: {team: shop, muster/agent-id: other}}\n';
  const template = await templateOf(`\ufeff${metadata}${EXAMPLE}`.replaceAll('\n', '\r\n'));
  expect(
    podManifest({ id: 'abc', installation: 'me' }, { image: 'agents:1', cpu: '2' }, template),
  ).toMatchObject({
    metadata: { name: 'muster-abc', labels: { team: 'shop', 'muster/agent-id': 'abc' } },
    spec: {
      securityContext: { runAsUser: 1000 },
      containers: [
        {
          name: 'agent',
          image: 'agents:1',
          resources: { requests: { cpu: '2' }, limits: { memory: '8Gi' } },
        },
      ],
    },
  });
});

test.each([
  ['', 'the file is no part of a pod'],
  ['Spec: {}', 'line 1: Spec is no part of a pod'],
  ['kind: Deployment\nspec: {}', 'line 1: kind must be Pod, not "Deployment"'],
  ['spec:\n  containers: agent', 'line 2: spec.containers must be a list'],
  ['spec:\n\thostNetwork: true', 'line 2: this is not valid YAML (Tabs'],
  ['spec:\n  hostNetwork:\u00a0true', 'line 2: there is a no-break space'],
  ['spec: {}\n---\nspec: {}', 'multiple documents'],
])('the template %j is refused', (text, cause) => expect(templateOf(text)).rejects.toThrow(cause));
