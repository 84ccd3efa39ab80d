/** What muster itself costs for each task of a backlog. The agents and the check take no time. */
import fs from 'node:fs';
import path from 'node:path';
import { until, withScene } from './scene.mjs';
import { ms } from './timing.mjs';

const SIZES = (process.env.BENCH_TASKS ?? '20,200').split(',').map(Number);
const TICK_MS = 10;

/** The CPU time of a process and of the children that it has waited for, which are git, tmux and the checks. */
function cpuMs(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
}

/** Every task comes after the one four before it, so four chains run side by side. */
const planOf = (size) =>
  Array.from({ length: size }, (_, n) => ({
    prompt: `job${n}`,
    name: `job${n}`,
    after: n >= 4 ? [`job${n - 4}`] : [],
  }));

const atSize = (size) =>
  withScene(100, async (scene) => {
    scene.program('builder', 'echo done > "$MUSTER_AGENT.txt"');
    const plan = path.join(scene.root, 'plan.yaml');
    fs.writeFileSync(plan, JSON.stringify(planOf(size)));
    const reflog = path.join(scene.repo, '.git/logs/refs/heads/main');
    const moves = () => fs.readFileSync(reflog, 'utf8').split('\n').length;
    const before = moves();

    const begun = performance.now();
    scene.muster('prompt', '--tasks', plan, '--agents=builder', '--max-running=4', '--land', '--check=true');
    await until(() => moves() > before, 'the first landing');
    const { pid } = JSON.parse(scene.muster('service', 'status', '--json'));
    for (let landed = 2; landed <= size; landed++)
      await until(() => moves() - before >= landed, 'a landing', 50);
    const cost = { time: (performance.now() - begun) / size, cpu: cpuMs(pid) / size };
    scene.muster('wait');
    const landed = scene.json('tasks').filter(({ state }) => state === 'landed');
    if (landed.length !== size) throw new Error(`Only ${landed.length} of ${size} tasks landed`);
    return cost;
  });

export async function backlog() {
  const costs = [];
  for (const size of SIZES) costs.push({ size, ...(await atSize(size)) });
  return costs.map(({ size, time, cpu }, n) => ({
    work: `\`prompt --tasks --land\`, ${size} tasks, 4 at a time`,
    muster: `${ms(time)} a task, and ${ms(cpu)} of CPU`,
    result: n > 0 ? `${(cpu / costs[0].cpu).toFixed(2)}x the CPU of ${costs[0].size}` : '',
    target: n > 0 ? 'level: at most 1.25x' : '',
    isMet: cpu <= costs[0].cpu * 1.25,
  }));
}
