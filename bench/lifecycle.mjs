/** Starting muster, and starting and ending agents. */
import assert from 'node:assert';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { sourceFile, until, withScene } from './scene.mjs';
import { alternate, atMost, faster, time } from './timing.mjs';

const CHECKOUTS = `seq 8 | xargs -P "$2" -I{} git worktree add -q --no-track -b plain{} "$1/plain{}" main`;
const START_IN_TURN = `for n in $(seq 8); do
  git worktree add -q -b plain$n "$1/plain$n" main
  tmux new-session -d -s plain$n -c "$1/plain$n" sleep 3600
done`;
const KILL_IN_TURN = `for n in $(seq 8); do
  tmux kill-session -t =plain$n
  git worktree remove --force "$1/plain$n"
done`;
const CLEAR = `for n in $(seq 8); do tmux kill-session -t =plain$n || true; done
rm -rf "$1"/plain?; git worktree prune; git branch -qD $(seq -f plain%g 8)`;

function startEight(scene, ...flags) {
  let agents;
  const took = time(() => {
    agents = scene.json('prompt', '--agents=idle:8', ...flags, 'a task');
  });
  assert.equal(
    agents.filter(({ worktree }) => fs.existsSync(path.join(worktree, sourceFile(4999)))).length,
    8,
  );
  return { took, agents };
}

async function baselineStart(scene, script) {
  await scene.quiet();
  const took = time(() => scene.shell(script, scene.root, String(os.availableParallelism())));
  scene.shell(CLEAR, scene.root);
  return took;
}

export const startup = () =>
  withScene(5000, async (scene) => {
    // Each sample is the mean of ten runs, since one is too short to time well.
    const ten = (action) => () => time(() => Array.from({ length: 10 }, action)) / 10;
    const [version, ls, bare] = await alternate([
      ten(() => scene.muster('--version')),
      ten(() => scene.muster('ls')),
      ten(() => scene.run(process.execPath, ['-e', '0'])),
    ]);
    return [atMost('`--version`', [version, bare], 2), atMost('`ls`, no agents', [ls, bare], 5)];
  });

export const prompt = () =>
  withScene(5000, async (scene) => {
    const ours = async () => {
      await scene.quiet();
      const { took } = startEight(scene);
      scene.muster('kill', 'all');
      return took;
    };
    return [
      atMost('`prompt`, 8 agents', await alternate([ours, () => baselineStart(scene, CHECKOUTS)]), 1.25),
    ];
  });

export const sandbox = () =>
  withScene(5000, async (scene) => {
    const startWith = (flag) => async () => {
      await scene.quiet();
      const { took, agents } = startEight(scene, flag);
      assert.equal(agents[0].sandboxed, flag === '--sandbox');
      scene.muster('kill', 'all');
      return took;
    };
    const samples = await alternate([startWith('--sandbox'), startWith('--no-sandbox')]);
    return [atMost('`prompt --sandbox`, 8 agents', samples, 1.15)];
  });

export const warm = () =>
  withScene(5000, async (scene) => {
    scene.muster('warm', '8');
    const ours = async () => {
      await scene.quiet();
      const { took } = startEight(scene);
      await until(() => scene.json('warm').ready === 8, 'the pool to refill', 1000);
      scene.muster('kill', 'all');
      return took;
    };
    return [
      faster(
        '`prompt`, 8 agents, warm pool',
        await alternate([ours, () => baselineStart(scene, START_IN_TURN)]),
        6,
      ),
    ];
  });

export const kill = () =>
  withScene(5000, async (scene) => {
    const addWork = (folder) => {
      fs.appendFileSync(path.join(folder, sourceFile(0)), '// edited\n');
      fs.writeFileSync(path.join(folder, 'new.js'), '// new\n');
    };
    const ours = async () => {
      for (const { worktree } of startEight(scene).agents) addWork(worktree);
      await scene.quiet();
      return time(() => assert.equal(scene.json('kill', 'all').filter(({ snapshot }) => snapshot).length, 8));
    };
    const theirs = async () => {
      scene.shell(START_IN_TURN, scene.root);
      for (let n = 1; n <= 8; n++) addWork(path.join(scene.root, `plain${n}`));
      await scene.quiet();
      const took = time(() => scene.shell(KILL_IN_TURN, scene.root));
      scene.shell(CLEAR, scene.root);
      return took;
    };
    return [faster('`kill all`, 8 agents with changes', await alternate([ours, theirs]), 2)];
  });
