import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { writeFiles } from '../../support/sandbox.ts';
import { needs, skipUnless } from '../../support/stubs.ts';
import { startWire } from './wire.ts';

const RBAC = path.resolve(import.meta.dirname, '../../../examples/kubernetes/rbac.yaml');

/** So that pods reach the test's servers on loopback, and need no registry. */
const POD_TEMPLATE = 'spec:\n  hostNetwork: true\n  containers:\n    - imagePullPolicy: Never\n';

/**
 * A new namespace on the cluster that MUSTER_TEST_KUBECONFIG names. muster reaches it as the example's service
 * account, with no other rights; `kubectl` here is the administrator's.
 */
export async function clusterHost(context, box, overrides = {}) {
  const { MUSTER_TEST_KUBECONFIG: admin, MUSTER_TEST_IMAGE: image = 'localhost/agent:1' } = process.env;
  skipUnless(context, admin, 'MUSTER_TEST_KUBECONFIG names no cluster');
  needs(context, 'kubectl');
  const namespace = `muster-test-${randomUUID().slice(0, 8)}`;
  const run = (args, input) =>
    execFileSync('kubectl', [`--kubeconfig=${admin}`, `--namespace=${namespace}`, ...args], {
      env: box.env,
      encoding: 'utf8',
      input,
      stdio: 'pipe',
    });
  const kubectl = (...args) => run(args);
  kubectl('create', 'namespace', namespace);
  context.onTestFinished(() => void kubectl('delete', 'namespace', namespace, '--wait=false'));
  kubectl('create', `--filename=${RBAC}`);
  kubectl('wait', '--for=create', 'serviceaccount/default');

  const [{ cluster }] = JSON.parse(kubectl('config', 'view', '--minify', '--flatten', '-o=json')).clusters;
  const { hostname, port } = new URL(cluster.server);
  const wire = await startWire({ host: hostname, port: Number(port || 443) });
  const through = { ...cluster, server: `https://127.0.0.1:${wire.port}`, 'tls-server-name': hostname };
  writeFiles(box.home, {
    '.config/muster/pod.yaml': POD_TEMPLATE,
    '.kube/config': JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: through }],
      users: [{ name: 'muster', user: { token: kubectl('create', 'token', 'muster').trim() } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'muster' } }],
    }),
  });

  const list = (kinds) =>
    JSON.parse(kubectl('get', kinds, '-o=json')).items.filter(({ metadata }) => !metadata.deletionTimestamp);
  return {
    wire,
    namespace,
    kubectl,
    list,
    create: (object) => run(['create', '--filename=-'], JSON.stringify(object)),
    settings: { kubernetes: { context: 'test', namespace, image, podTemplate: 'pod.yaml', ...overrides } },
    remains: () => list('pods,pvc').map(({ metadata }) => metadata.name),
  };
}
