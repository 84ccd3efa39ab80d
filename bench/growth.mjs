/** How the cost grows with files and agents. These have no baseline: compare the rows. */
import fs from 'node:fs';
import path from 'node:path';
import { CLI, sourceFile, until, withScene } from './scene.mjs';
import { median, ms, ROUNDS, time } from './timing.mjs';
import { openWatch, peakMegabytes, servicePid } from './watching.mjs';

function countTmuxCalls(scene) {
  const [dir, log] = [path.join(scene.root, 'counting'), path.join(scene.root, 'calls')];
  fs.mkdirSync(dir);
  // Only an `ls` that does the work itself makes calls that can be counted.
  scene.muster('service', 'stop');
  const real = scene.shell('command -v tmux').trim();
  fs.writeFileSync(path.join(dir, 'tmux'), `#!/bin/sh\necho >> '${log}'\nexec '${real}' "$@"\n`, {
    mode: 0o755,
  });
  scene.run(process.execPath, [CLI, 'ls'], { env: { ...scene.env, PATH: `${dir}:${scene.env.PATH}` } });
  return fs.readFileSync(log, 'utf8').length;
}

const atSize = (files, count) =>
  withScene(files, async (scene) => {
    fs.writeFileSync(path.join(scene.repo, 'muster.yaml'), 'agents: {idle: {status: {ready: ^ready}}}\n');
    let agents;
    const start = time(() => {
      agents = scene.json('prompt', `--agents=idle:${count}`, 'a task');
    });
    for (const { worktree } of agents) fs.appendFileSync(path.join(worktree, sourceFile(0)), '// edited\n');
    await scene.quiet();
    const watch = openWatch(scene);
    await until(() => /\+1\/-0/.test(watch.screen()) && !/ \? /.test(watch.screen()), 'the watch', 200);
    const list = median(Array.from({ length: ROUNDS }, () => time(() => scene.muster('ls'))));
    const memory = peakMegabytes(await servicePid(scene));
    watch.close();
    const calls = countTmuxCalls(scene);
    const kill = time(() => scene.muster('kill', 'all'));
    const muster = `prompt ${ms(start)}, ls ${ms(list)}, kill ${ms(kill)}`;
    return {
      work: `${files} files, ${count} agents`,
      muster,
      result: `${calls} tmux calls a refresh, ${Math.round(memory)} MB for the service`,
    };
  });

export const growth = async () => [
  await atSize(5000, 4),
  await atSize(50_000, 4),
  await atSize(100, 20),
  await atSize(100, 200),
];

export const bulky = () =>
  withScene(5000, async (scene) => {
    const [huge, crowded, ...others] = scene.json('prompt', '--agents=idle:8', 'a task');
    scene.shell('yes "a line of a huge log" | head -c 1000000000 > "$1/huge.log"', huge.worktree);
    for (let n = 0; n < 30_000; n++) {
      const file = path.join(crowded.worktree, 'generated', sourceFile(n));
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, `module.exports = ${n};\n`);
    }
    for (const { worktree } of others) fs.appendFileSync(path.join(worktree, sourceFile(0)), '// edited\n');
    await scene.quiet();

    const begun = performance.now();
    const watch = openWatch(scene);
    await until(() => watch.screen().match(/\+1\/-0/g)?.length === others.length, 'the other rows');
    const rest = performance.now() - begun;
    await until(() => /\+30000\/-0/.test(watch.screen()), 'the bulky row');
    const all = performance.now() - begun;
    watch.close();
    const list = median(Array.from({ length: ROUNDS }, () => time(() => scene.muster('ls'))));
    const result = `in \`ls -w\` the other six rows after ${ms(rest)}, all after ${ms(all)}`;
    return [
      { work: '8 agents, one with a 1 GB file, one with 30,000 untracked', muster: `ls ${ms(list)}`, result },
    ];
  });
