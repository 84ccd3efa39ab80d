import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { undo } from '../../src/fleet/undo/undo.ts';
import { portAnswers } from '../../src/ports/probe.ts';
import { writeFiles } from '../support/sandbox.ts';
import { NO_TRACES, needs, traces } from '../support/stubs.ts';
import { hostScene } from './support/scene.ts';

const deletePod = ({ far }, { id }) => far.kubectl('delete', 'pod', `muster-${id}`);

/** Leaves the agent in the middle of a turn, with one file from before it and one from during it. */
async function midTask(scene) {
  const sarah = await scene.start('sarah', 'echo finished > turn-1');
  await expect.poll(() => scene.fetched(sarah, 'turn-1')).toBe('finished');
  await scene.box.json(['send', 'sarah', 'echo half > turn-2; sleep 600']);
  await expect.poll(() => scene.run('sarah', 'cat turn-2 || true')).toBe('half');
  return sarah;
}

test('a pod deleted mid-task loses only that turn, and its work can be landed or resumed', async (context) => {
  const scene = await hostScene(context, 'kubernetes', { config: 'check: test -f turn-1\n' });
  const { box, repo, far, row, run } = scene;
  const sarah = await midTask(scene);
  deletePod(scene, sarah);
  await expect
    .poll(() => row('sarah'))
    .toMatchObject({
      status: 'stopped',
      reachable: true,
      added: 1,
      detail: expect.stringMatching(/^its pod is gone; its last snapshot is from .* ago$/),
    });
  expect(await box.muster(['wait', 'sarah'])).toMatchObject({ exitCode: 1 });
  expect(await box.muster(['diff', 'sarah'])).toMatchObject({
    stdout: expect.stringContaining('+finished'),
    stderr: expect.stringContaining('its pod is gone'),
  });

  await box.json(['checkpoint', 'sarah', 'feat: one', '--no-check']);
  expect([repo.read('turn-1'), far.remains()]).toEqual(['finished\n', []]);
  expect(await box.json(['resume', 'sarah'])).toMatchObject([{ resumed: true }]);
  expect(await run('sarah', 'ls turn-*; git status --short; git log -1 --format=%s | cat')).toBe(
    'turn-1\nfeat: one',
  );

  await run('sarah', 'echo again > turn-3');
  await box.muster(['diff', 'sarah']);
  deletePod(scene, sarah);
  expect(await box.json(['checkpoint', 'sarah', 'feat: three'])).toMatchObject({
    checks: [{ passed: true }],
  });
  expect(repo.git('log', '--format=%s')).toBe('feat: three\nfeat: one\nfirst');
  deletePod(scene, sarah);
  expect(await box.json(['kill', 'sarah'])).toMatchObject([{ killed: true }]);
  expect([far.remains(), traces(box)]).toEqual([[], NO_TRACES]);
});

/** The cluster provisions no volumes, so `count` are made for it to bind. */
async function volumeScene(context, count) {
  const storageClass = `muster-test-${randomUUID()}`;
  const scene = await hostScene(context, 'kubernetes', { volume: '1Gi', storageClass });
  for (let n = 0; n < count; n++) {
    const name = `${scene.far.namespace}-${n}`;
    scene.far.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: {
        capacity: { storage: '1Gi' },
        accessModes: ['ReadWriteOnce'],
        storageClassName: storageClass,
        hostPath: { path: path.join(scene.box.root, name), type: 'DirectoryOrCreate' },
      },
    });
    context.onTestFinished(() => void scene.far.kubectl('delete', 'pv', name, '--wait=false'));
  }
  return scene;
}

test('with a volume, a deleted pod loses no file', async (context) => {
  const scene = await volumeScene(context, 1);
  const { box, repo, far, row } = scene;
  const sarah = await midTask(scene);
  deletePod(scene, sarah);
  await expect.poll(() => row('sarah')).toMatchObject({ detail: expect.stringContaining('on its volume') });
  expect((await box.muster(['diff', 'sarah'])).stdout).toContain('+half');

  await scene.run('sarah', 'echo more > turn-3');
  deletePod(scene, sarah);
  // As on a node that evicts each new pod before it can be read.
  const kubectl = needs(context, 'kubectl');
  const evict = `${kubectl} --context=test -n ${far.namespace} delete pod muster-${sarah.id} </dev/null >/dev/null 2>&1`;
  box.program('kubectl', `case " $* " in *" exec "*) ${evict};; esac; exec ${kubectl} "$@"`);
  expect(await box.muster(['kill', 'sarah'])).toMatchObject({ failed: true });
  expect(far.list('pvc')).toHaveLength(1);

  box.program('kubectl', `exec ${kubectl} "$@"`);
  const [{ snapshot }] = await box.json(['kill', 'sarah']);
  expect([repo.git('show', `${snapshot}:turn-3`), far.remains()]).toEqual(['more', []]);
});

test("undo waits until the killed agent's claim is gone, and says so", async (context) => {
  const { box, far, run, start } = await volumeScene(context, 2);
  const { id } = await start('sarah', 'echo work > a.txt');
  const hold = (finalizers) =>
    far.kubectl(
      'patch',
      'pvc',
      `muster-${id}`,
      '--type=merge',
      '-p',
      JSON.stringify({ metadata: { finalizers } }),
    );
  hold(['example.com/hold']);
  await box.json(['kill', 'sarah']);

  const said = [];
  const undoing = undo({ ...box.context(), progress: (text) => said.push(text) }, {});
  await expect.poll(() => said.at(-1)).toContain('its old volume claim is still being deleted');
  hold([]);
  await undoing;
  expect(await run('sarah', 'cat a.txt')).toBe('work');
  expect(far.list('pvc')).toHaveLength(1);
});

test('a service that is killed leaves no forward, and the next ls starts another', async (context) => {
  const { box, row, start } = await hostScene(context, 'kubernetes', {
    config: 'devCommand: node server.js\n',
  });
  const { port } = await start('sarah', 'true');
  await expect.poll(() => row('sarah')).toMatchObject({ dev: 'up' });
  const [holder] = fs.readdirSync(`${box.context().paths.lock('service')}.lock`);
  process.kill(Number.parseInt(holder, 10), 'SIGKILL');
  await expect.poll(() => portAnswers(port)).toBe(false);
  await expect.poll(() => row('sarah')).toMatchObject({ dev: 'up' });
});

test('a pod has its labels, requests and secrets, and no token', async (context) => {
  const scene = await hostScene(context, 'kubernetes', {
    cpu: '10m',
    memory: '16Mi',
    secrets: ['model-keys'],
  });
  scene.far.kubectl('create', 'secret', 'generic', 'model-keys', '--from-literal=MODEL_KEY=made-up');
  const { id } = await scene.start('sarah', 'echo "$MODEL_KEY" > key');
  expect(await scene.run('sarah', 'cat key; ! test -e /var/run/secrets')).toBe('made-up');
  expect(scene.far.list('pods')).toMatchObject([
    {
      metadata: { labels: { 'app.kubernetes.io/managed-by': 'muster', 'muster/agent-id': id } },
      spec: { containers: [{ resources: { requests: { cpu: '10m', memory: '16Mi' } } }] },
    },
  ]);
});

test.for([
  [{ image: 'localhost/none:1' }, /ErrImageNeverPull: Container image "localhost\/none:1" is not present/],
  [{ secrets: ['none'] }, /secret "none" not found/],
  [{ cpu: '1000', startTimeout: '5s' }, /Unschedulable: .*Insufficient cpu/],
  [{ namespace: 'kube-system' }, /forbidden/],
  [{ context: 'none' }, /kubectl has no context none/],
])(
  "a pod that can't start gives the cluster's reason, and leaves nothing: %j",
  async ([settings, reason], context) => {
    const { box, far } = await hostScene(context, 'kubernetes', settings);
    const refused = await box.muster(['prompt', '--host=far', '--agents=worker', 'true']);
    expect(refused).toMatchObject({ failed: true, stderr: expect.stringMatching(reason) });
    expect([far.remains(), traces(box)]).toEqual([[], NO_TRACES]);
  },
);

test('a misspelt field in the pod template is refused', async (context) => {
  const { box } = await hostScene(context, 'kubernetes');
  writeFiles(box.home, { '.config/muster/pod.yaml': 'spec:\n  nodeSelecter: {gpu: "yes"}\n' });
  expect(await box.muster(['prompt', '--host=far', '--agents=worker', 'true'])).toMatchObject({
    failed: true,
    stderr: expect.stringContaining('unknown field "spec.nodeSelecter"'),
  });
});
