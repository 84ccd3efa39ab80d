/** Looking at 32 agents. */
import assert from 'node:assert';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, sourceFile, sourceText, until, withScene } from './scene.mjs';
import { median, ms, ROUNDS, spread, time, within } from './timing.mjs';

/** A scripted program whose status muster reads from its screen. It works while its flag file exists. */
const STAGED = `flag="$HOME/$MUSTER_AGENT.working"; echo ready
while read -r _; do while [ -e "$flag" ]; do echo working; sleep 0.3; done; echo ready; done`;
const CONFIG = 'agents: {staged: {status: {running: ^working, ready: ^ready}}}\n';

/** 32 tasks. Every fourth agent has edited a file of its own and added one. */
export function startFleet(scene) {
  scene.program('staged', STAGED);
  fs.writeFileSync(path.join(scene.repo, 'muster.yaml'), CONFIG);
  const agents = Array.from(
    { length: 32 },
    (_, n) => scene.json('prompt', '--agents=staged', `task ${n}`)[0],
  );
  for (const [n, { worktree }] of agents.entries()) {
    if (n % 4 !== 0) continue;
    fs.appendFileSync(path.join(worktree, sourceFile(n + 1)), '// edited\n');
    fs.writeFileSync(path.join(worktree, `new${n}.js`), '// new\n');
  }
  return agents;
}

/** Waits until the service that some command has started is ready. */
export async function servicePid(scene) {
  const card = path.join(scene.data, 'service/card.json');
  await until(() => fs.existsSync(card), 'the service');
  return scene.json('service', 'status').pid;
}

export function openWatch(scene) {
  const tmux = (...args) => scene.run('tmux', ['-L', 'terminal', ...args]);
  const pid = tmux(
    'new-session',
    '-dP',
    '-F',
    '#{pane_pid}',
    '-x',
    '140',
    '-y',
    '70',
    process.execPath,
    CLI,
    'ls',
    '-w',
  ).trim();
  return { pid, screen: () => tmux('capture-pane', '-p'), close: () => tmux('kill-server') };
}

/** Its own time and its children's, ended or not: fields 14 to 17 of proc(5), in ticks. */
function cpuTicks(pid) {
  try {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ');
    const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return [...fields.slice(11, 15).map(Number), ...children.map(cpuTicks)].reduce(
      (sum, ticks) => sum + ticks,
    );
  } catch {
    // A child has just ended. Its parent is charged for it from now on.
    return 0;
  }
}

/** Waits until a process has had next to nothing to do for a second. */
export async function untilResting(pid) {
  for (let before = Number.NEGATIVE_INFINITY; cpuTicks(pid) - before > 2; await sleep(1000))
    before = cpuTicks(pid);
}

export const megabytes = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

export const peakMegabytes = (pid) => megabytes(pid, 'VmHWM');

const SETTLE_S = 10;
const IDLE_S = 60;

export const idle = () =>
  withScene(5000, async (scene) => {
    startFleet(scene);
    const ticksPerSecond = Number(scene.run('getconf', ['CLK_TCK']));
    const { pid: service } = scene.json('service', 'status');
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const before = cpuTicks(service);
      const watch = openWatch(scene);
      const seconds = () => (cpuTicks(watch.pid) + cpuTicks(service) - before) / ticksPerSecond;
      await sleep(SETTLE_S * 1000);
      const launch = seconds();
      await sleep(IDLE_S * 1000);
      rounds.push({ launch, share: ((seconds() - launch) / IDLE_S) * 100, peak: peakMegabytes(watch.pid) });
      assert.equal(watch.screen().match(/ready +\+\d/g).length, 32);
      watch.close();
    }
    const shares = rounds.map(({ share }) => share);
    const launches = rounds.map(({ launch }) => launch * 1000);
    const [share, peak] = [median(shares), peakMegabytes(service)];
    return [
      {
        work: '`ls -w` and the service, 32 idle agents',
        muster: `${Math.min(...shares).toFixed(2)}% to ${Math.max(...shares).toFixed(2)}%`,
        baseline: 'one core',
        result: `${share.toFixed(2)}%; the service ${Math.round(peak)} MB`,
        target: '1%, 120 MB',
        isMet: share <= 1 && peak <= 120,
      },
      {
        work: `Their processor time in the first ${SETTLE_S} s of \`ls -w\``,
        muster: spread(launches),
        result: `${ms(median(launches))}; \`ls -w\` ${Math.round(median(rounds.map((each) => each.peak)))} MB`,
      },
    ];
  });

export const latency = () =>
  withScene(5000, async (scene) => {
    const { name, session, worktree } = startFleet(scene)[1];
    const flag = path.join(scene.env.HOME, `${name}.working`);
    const watch = openWatch(scene);
    async function shownAfter(change, pattern) {
      // So that changes fall at different points between two looks.
      await sleep(500 + Math.random() * 1000);
      const begun = performance.now();
      change();
      await until(() => new RegExp(` ${name} +staged +${pattern}`).test(watch.screen()), pattern, 30);
      return performance.now() - begun;
    }
    const work = () => {
      fs.writeFileSync(flag, '');
      scene.run('tmux', ['send-keys', '-t', `=${session}:agent`, 'Enter']);
    };
    await shownAfter(() => {}, 'ready +\\+0');
    const [statuses, diffs] = [[], []];
    for (let round = 1; round <= ROUNDS; round++) {
      statuses.push(await shownAfter(work, 'running'));
      diffs.push(
        await shownAfter(
          () => fs.appendFileSync(path.join(worktree, sourceFile(99)), '// more\n'),
          `running +\\+${round}/`,
        ),
      );
      await shownAfter(() => fs.rmSync(flag), 'ready');
      // The next round starts from rest, when the feed looks least often.
      await sleep(4000);
    }
    watch.close();
    return [
      within('A status showing in `ls -w`', statuses, 1000),
      within('A diff showing in `ls -w`', diffs, 2000),
    ];
  });

export const conflicts = () =>
  withScene(5000, async (scene) => {
    const agents = startFleet(scene);
    // Groups of four edit one line, which makes 48 pairs.
    const edit = (n, text) => {
      const file = 1000 + Math.floor(n / 4);
      fs.writeFileSync(
        path.join(agents[n].worktree, sourceFile(file)),
        `// ${n} ${text}\n${sourceText(file)}`,
      );
    };
    const trace = path.join(scene.root, 'trace');
    function measure() {
      fs.rmSync(trace, { force: true });
      const env = { ...scene.env, GIT_TRACE: trace };
      const took = time(() =>
        assert.equal(
          JSON.parse(scene.run(process.execPath, [CLI, 'conflicts', '--json'], { env })).length,
          48,
        ),
      );
      return { took, merges: fs.readFileSync(trace, 'utf8').match(/git merge-tree/g)?.length ?? 0 };
    }
    const [first, second] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const n of agents.keys()) edit(n, round);
      await sleep(2000);
      first.push(measure());
      edit(0, `${round} again`);
      second.push(measure());
    }
    const [before, after] = [first, second].map((runs) => median(runs.map(({ merges }) => merges)));
    const [baseline, muster] = [first, second].map((runs) => spread(runs.map(({ took }) => took)));
    const result = `${after} merges, against ${before}`;
    return [
      {
        work: '`conflicts`, 32 agents, again after one changed',
        muster,
        baseline,
        result,
        target: 'only its 3 pairs',
        isMet: after <= 3,
      },
    ];
  });
