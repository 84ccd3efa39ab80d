/** What watching the worktrees gains and costs, with 32 agents. */
import assert from 'node:assert';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { sourceFile, until, withScene } from './scene.mjs';
import { alternate, atMost, faster, median, ms, ROUNDS, time, within } from './timing.mjs';
import { megabytes, openWatch, peakMegabytes, servicePid, startFleet, untilResting } from './watching.mjs';

const UZI_LS = `while [ $# -gt 0 ]; do
  tmux has-session -t "=$1"
  tmux capture-pane -p -t "=$1:agent"
  (cd "$2"; git add -A; git diff --cached --shortstat; git reset -q)
  shift 2
done`;

const editByHand = ({ worktree }) => fs.appendFileSync(path.join(worktree, sourceFile(99)), '// more\n');

export const ls = () =>
  withScene(5000, async (scene) => {
    const agents = startFleet(scene);
    const pid = await servicePid(scene);
    const ours = () => time(() => assert.equal(scene.muster('ls').match(/\+2\/-0/g).length, 8));
    const times = { steady: [], edited: [], rewritten: [], alone: [], restarted: [], serial: [] };
    await scene.quiet();
    const first = ours();
    await untilResting(pid);
    for (let round = 0; round < ROUNDS; round++) {
      // The service is suspended, or it would take processor time from the baseline, which rewrites every index.
      process.kill(pid, 'SIGSTOP');
      try {
        const places = agents.flatMap(({ session, worktree }) => [session, worktree]);
        times.serial.push(time(() => scene.shell(UZI_LS, ...places)));
      } finally {
        process.kill(pid, 'SIGCONT');
      }
      times.rewritten.push(ours());
      await sleep(500);
      times.steady.push(ours());
      fs.utimesSync(path.join(agents[0].worktree, sourceFile(1)), new Date(), new Date());
      times.edited.push(ours());
    }
    for (let round = 0; round < ROUNDS; round++) {
      await servicePid(scene);
      scene.muster('service', 'stop');
      times.alone.push(ours());
      await untilResting(await servicePid(scene));
      times.restarted.push(ours());
    }
    const beside = (work, own) => ({ ...faster(work, [own, times.serial], 0), target: '' });
    return [
      faster('`ls`, 32 agents', [times.steady, times.serial], 15),
      beside('The same, just after one changed', times.edited),
      beside('The same, just after all 32 changed', times.rewritten),
      beside('The same, with no service', times.alone),
      beside('The same, as the first of a new service', times.restarted),
      { work: 'The first `ls` after they started, one run', muster: ms(first), result: '' },
    ];
  });

export const status = () =>
  withScene(5000, async (scene) => {
    // Each sample is the mean of ten runs, since one is too short to time well.
    const ten = (action) => () => time(() => Array.from({ length: 10 }, action)) / 10;
    const bare = ten(() => scene.run(process.execPath, ['-e', '0']));
    const empty = await alternate([ten(() => assert.equal(scene.muster('status'), '')), bare]);
    startFleet(scene);
    await servicePid(scene);
    await scene.quiet();
    const full = await alternate([ten(() => assert.match(scene.muster('status'), /\d/)), bare]);
    return [atMost('`status`, no agents', empty, 2), atMost('`status`, 32 agents', full, 2)];
  });

/** Subscribes to the fleet as the page does. `agents()` gives the latest rows. */
async function openPage(scene) {
  const url = new URL(scene.json('web', '--background', '--port=0').url);
  const token = new URLSearchParams(url.hash.slice(1)).get('token');
  const socket = new WebSocket(`ws://${url.host}/api/socket`, ['muster', token]);
  let agents = [];
  socket.on('message', (frame) => {
    agents = JSON.parse(frame).data?.agents ?? agents;
  });
  await once(socket, 'open');
  socket.send(JSON.stringify([{ key: 'fleet', topic: 'fleet' }]));
  return {
    agents: () => agents,
    close() {
      socket.terminate();
      scene.muster('web', 'stop');
    },
  };
}

export const handEdit = () =>
  withScene(5000, async (scene) => {
    const idle = startFleet(scene).filter((_, n) => n % 4 !== 0);
    await servicePid(scene);
    const watch = openWatch(scene);
    const page = await openPage(scene);
    const times = { watch: [], page: [] };
    try {
      await until(() => page.agents().filter(({ added }) => added !== null).length === 32, 'the first rows');
      for (let round = 0; round < ROUNDS; round++) {
        const agent = idle[round % idle.length];
        const lines = Math.floor(round / idle.length) + 1;
        const row = new RegExp(` ${agent.name} +staged +ready +\\+${lines}/`);
        const isOnPage = () => page.agents().find(({ id }) => id === agent.id).added === lines;
        // Edits fall at different points between two readings, on a feed that has come to rest.
        await sleep(3000 + Math.random() * 1000);
        const begun = performance.now();
        editByHand(agent);
        await Promise.all([
          until(() => row.test(watch.screen()), 'ls -w', 30).then(() =>
            times.watch.push(performance.now() - begun),
          ),
          until(isOnPage, 'the page', 5).then(() => times.page.push(performance.now() - begun)),
        ]);
      }
    } finally {
      page.close();
      watch.close();
    }
    return [
      within('An edit by hand showing in `ls -w`', times.watch, 1000),
      within('The same, reaching the page', times.page, 1000),
    ];
  });

const MINUTES = Number(process.env.BENCH_MINUTES ?? 30);
const CHANGE_EVERY_MS = 2000;

/** These are made in turn. They leave a worktree no larger, so any growth in memory is the service's own. */
const CHANGES = [
  (_, agent) => editByHand(agent),
  (_, { worktree }, n) => {
    fs.rmSync(path.join(worktree, 'generated'), { recursive: true, force: true });
    for (let folder = 0; folder < 10; folder++) {
      fs.mkdirSync(path.join(worktree, `generated/${n}/${folder}`), { recursive: true });
      fs.writeFileSync(path.join(worktree, `generated/${n}/${folder}/a.js`), `// ${n}\n`);
    }
  },
  (_, { worktree }, n) => fs.writeFileSync(path.join(worktree, '.gitignore'), `build${n}/\n`),
  (scene, { worktree }) =>
    scene.run('git', ['commit', '--quiet', '--all', '--allow-empty', '-m', 'work'], { cwd: worktree }),
  (scene) => scene.muster('ls'),
];

/** `BENCH_MINUTES` sets how long this runs. `ls -w` is open throughout, and each minute an agent comes and goes. */
export const memory = () =>
  withScene(5000, async (scene) => {
    const agents = startFleet(scene);
    const pid = await servicePid(scene);
    const watch = openWatch(scene);
    const samples = [];
    try {
      for (const end = Date.now() + MINUTES * 60_000; Date.now() < end; await sleep(CHANGE_EVERY_MS)) {
        const n = samples.length;
        CHANGES[n % CHANGES.length](scene, agents[n % agents.length], n);
        if (n % 30 === 10) scene.muster('prompt', '--agents=staged', '--name=visitor', 'a task');
        if (n % 30 === 20) scene.muster('kill', 'visitor');
        samples.push(megabytes(pid, 'VmRSS'));
      }
    } finally {
      watch.close();
    }
    const sixth = Math.ceil(samples.length / 6);
    const course = [0, 1, 2, 3, 4, 5].flatMap((n) => median(samples.slice(n * sixth, (n + 1) * sixth)) ?? []);
    const peak = peakMegabytes(pid);
    return [
      {
        work: `The service's memory over ${MINUTES} minutes and ${samples.length} changes`,
        muster: `${course.map(Math.round).join(', ')} MB, by sixths of the time`,
        result: `${Math.round(peak)} MB at most`,
        target: '120 MB',
        isMet: peak <= 120,
      },
    ];
  });
