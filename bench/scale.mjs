/** Commands whose cost must not grow with what they have no need of. */
import assert from 'node:assert';
import fs from 'node:fs';
import path from 'node:path';
import { CLI, sourceFile, sourceText, withScene } from './scene.mjs';
import { alternate, atMost, ms, time } from './timing.mjs';

/** Leaves 256 stopped agents in a second repository, in batches of 32, each batch with a prompt of its own. */
function fillOtherRepository(scene, promptBytes) {
  const other = path.join(scene.root, 'other');
  const file = path.join(scene.root, 'task.md');
  const muster = (...args) => scene.run(process.execPath, [CLI, ...args], { cwd: other });
  scene.run('git', ['clone', '--quiet', scene.repo, other]);
  fs.writeFileSync(path.join(other, 'muster.yaml'), 'agents:\n  reader:\n    command: idle {promptFile}\n');
  for (let batch = 0; batch < 8; batch++) {
    fs.writeFileSync(file, `Task ${batch}: `.padEnd(promptBytes, 'word '));
    muster('prompt', '--agents=reader:32', '--file', file);
  }
  muster('stop', 'all');
}

async function startOne(scene) {
  await scene.quiet();
  const took = time(() => assert.equal(scene.json('prompt', '--agents=idle', 'a task').length, 1));
  scene.muster('kill', 'all');
  return took;
}

export const longPrompts = () =>
  withScene(1, (long) =>
    withScene(1, async (short) => {
      fillOtherRepository(long, 2 ** 20);
      fillOtherRepository(short, 20);
      const times = await alternate([() => startOne(long), () => startOne(short)]);
      return [atMost('A short `prompt`, beside 256 prompts of 1 MiB', times, 1.1)];
    }),
  );

/** Lands `tasks` tasks that each edit a line of their own in one file. */
const landTasks = (tasks) =>
  withScene(100, (scene) => {
    const shared = Array.from({ length: 5 }, (_, n) => sourceText(n)).join('');
    fs.writeFileSync(path.join(scene.repo, sourceFile(0)), shared);
    scene.run('git', ['commit', '--quiet', '--all', '--message=Lengthen the shared file']);
    scene.program('editor', `sed -i "$(($1 * 4))s/$/ \\/\\/ edited/" ${sourceFile(0)}`);
    const input = Array.from({ length: tasks }, (_, n) => `${n + 1}\n`).join('');
    scene.run(process.execPath, [CLI, 'prompt', '--agents=editor', '--tasks', '-'], { input });
    scene.muster('wait');

    const trace = path.join(scene.root, 'trace');
    const env = { ...scene.env, GIT_TRACE: trace };
    const took = time(() => scene.run(process.execPath, [CLI, 'checkpoint', '--all'], { env }));
    const landed = fs.readFileSync(path.join(scene.repo, sourceFile(0)), 'utf8').match(/edited/g);
    assert.equal(landed.length, tasks);
    return { took, merges: fs.readFileSync(trace, 'utf8').match(/git merge-tree/g).length };
  });

export async function checkpointAll() {
  const few = await landTasks(10);
  const many = await landTasks(50);
  return [
    {
      work: '`checkpoint --all`, 50 tasks that share a file',
      muster: ms(many.took),
      baseline: ms(few.took),
      result: `${many.merges} merges, against ${few.merges}`,
      target: 'in step with the tasks',
      // The first task lands with no merge.
      isMet: many.merges / 49 <= few.merges / 9,
    },
  ];
}
