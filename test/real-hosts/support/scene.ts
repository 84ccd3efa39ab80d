import { expect } from 'vitest';
import { IS_SOAK } from '../../support/sampling.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { clusterHost } from './cluster.ts';
import { sshHost } from './sshd.ts';

export const KINDS = ['ssh', 'kubernetes'];

/** For long tests of code that both kinds of host share. A pod takes twice as long, so only a soak uses one. */
export const SAMPLED_KINDS = IS_SOAK ? KINDS : ['ssh'];

/** A program that takes each line as a shell command, so that a test can act in the agent's worktree. */
const WORKER = `turn() { echo working; eval "$1"; echo; echo 'ready>'; }
turn "$1"
while read -r line; do turn "$line"; done
`;

const SERVER = `require('node:http')
  .createServer((_, response) => response.end(process.env.MUSTER_AGENT + ' on ' + process.env.PORT))
  .listen(process.env.PORT, '127.0.0.1');
`;

/** A hundred ports for this Vitest worker alone, because every host is on this machine's loopback. */
function workerPorts(base) {
  const first = base + 100 * Number(process.env.VITEST_POOL_ID);
  return `${first}-${first + 99}`;
}

const CONFIG = `portRange: ${workerPorts(27_000)}
agents:
  worker:
    command: [sh, worker.sh, "{prompt}"]
    status: {running: ^working, ready: ^ready>$}
`;

/** A sandbox whose user has a host `far` of this kind. `host` adds to its settings, and `user` to their config. */
export async function hostScene(context, kind, { config = '', host, user, env, ...options } = {}) {
  const files = { 'README.md': 'shop\n', 'worker.sh': WORKER, 'server.js': SERVER };
  const box = sandbox({ files, config: CONFIG + config, env });
  const far = await (kind === 'ssh' ? sshHost : clusterHost)(context, box, options);
  // The host shares this machine's loopback, so its ports must be others.
  const hosts = { far: { ...far.settings, portRange: workerPorts(28_000), ...host } };
  writeFiles(box.home, { '.config/muster/config.yaml': JSON.stringify({ ...user, hosts }) });

  const scene = {
    box,
    repo: box.repo,
    far,
    row: async (name) => (await box.json(['ls'])).find((agent) => agent.name === name),
    /** Starts a worker there, and waits for its first turn to end. */
    async start(name, command) {
      await box.json(['prompt', '--host=far', '--agents=worker', `--name=${name}`, command]);
      await box.json(['wait', name]);
      return scene.row(name);
    },
    /** The output of a command in an agent's worktree. */
    async run(name, command) {
      const [{ output }] = await box.json(['run', `--agent=${name}`, '--delete', command]);
      return output.trim();
    },
    /** A file in the snapshot that was last fetched. */
    fetched: ({ id }, file) => box.repo.git('show', `refs/muster/hosts/${id}:${file}`),
  };
  return scene;
}

/** Waits until the agent sarah can be reached again, after a test has mended the wire. */
export const comesBack = ({ row }) =>
  expect.poll(() => row('sarah')).toMatchObject({ status: 'ready', reachable: true });
