/** What gathering evidence adds to checking each attempt once. */
import assert from 'node:assert';
import fs from 'node:fs';
import path from 'node:path';
import { withScene } from './scene.mjs';
import { alternate, atMost, time } from './timing.mjs';

const SETUP = 'sleep 10';
const CHECK = 'sleep 2; for t in test/*.test.sh; do sh $t || exit 1; done';

const CHECK_EACH_ONCE = `seq 4 | xargs -P 2 -I{} sh -c \\
  'git worktree add -q --detach "$1/trial{}" main && cd "$1/trial{}" && eval "$2" && eval "$3"' sh "$@"`;

/** The costliest four attempts: each has another fix and its own test, so every test is run on every rival. */
const FIXER = `echo "fixed by $MUSTER_AGENT" > answer.js
echo 'grep -q fixed answer.js' > "test/$MUSTER_AGENT.test.sh"`;

export const compare = () =>
  withScene(5000, async (scene) => {
    fs.mkdirSync(path.join(scene.repo, 'test'));
    fs.writeFileSync(path.join(scene.repo, 'test/old.test.sh'), 'test -e answer.js\n');
    fs.writeFileSync(path.join(scene.repo, 'answer.js'), 'broken\n');
    fs.writeFileSync(path.join(scene.repo, 'muster.yaml'), JSON.stringify({ setup: SETUP, check: CHECK }));
    scene.shell('git add -A && git commit -qm "Add a check"');
    scene.program('fixer', FIXER);
    scene.muster('prompt', '--agents=fixer:4', 'a task');
    scene.muster('wait');

    const ours = async () => {
      await scene.quiet();
      return time(() => {
        const attempts = scene.json('compare', '--no-cache', '--jobs=2');
        const results = attempts.flatMap(({ evidence }) => evidence.tests.map(({ result }) => result));
        assert.deepEqual(results, Array(16).fill('pass'));
      });
    };
    const theirs = async () => {
      await scene.quiet();
      const took = time(() => scene.shell(CHECK_EACH_ONCE, scene.root, SETUP, CHECK));
      scene.shell('rm -rf "$1"/trial?; git worktree prune', scene.root);
      return took;
    };
    return [atMost('`compare`, 4 attempts with tests', await alternate([ours, theirs]), 1.5)];
  });
