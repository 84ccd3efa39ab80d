/** Runs random backlogs through the real service, which is killed again and again. */
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { backlogSandbox } from '../support/backlog.ts';
import { IS_SOAK, SEED } from '../support/sampling.ts';

const [GRAPHS, SIZE] = IS_SOAK ? [6, 24] : [1, 7];

/** No more than two of these may land. Each passes alone, so only a check on top of the others refuses the third. */
const CHECK = 'test ! -e broken && test $(ls | grep -c "^heavy-") -le 2';

/** What each kind of agent does besides writing its own file, and whether its task lands. */
const KINDS = {
  conflicts: {
    lands: true,
    script: 'grep -v "^[<=>]" shared > kept; { cat kept; echo $job; } | sort -u > shared; rm kept',
  },
  mends: { lands: true, script: 'if [ $turn = first ]; then touch broken; else rm -f broken; fi' },
  plain: { lands: true, script: '' },
  commits: { lands: true, script: 'git add -A; git commit -qm "job $job"' },
  heavy: { lands: true, script: 'if [ $turn = first ]; then touch heavy-$job; else rm -f heavy-$job; fi' },
  breaks: { lands: false, script: 'touch broken' },
  dies: { lands: false, script: 'exit 3' },
  idles: { lands: false, script: 'rm $job' },
};

const kind = fc.oneof(
  { weight: 3, arbitrary: fc.constant('conflicts') },
  { weight: 4, arbitrary: fc.constantFrom('mends', 'plain', 'commits', 'heavy', 'heavy') },
  { weight: 2, arbitrary: fc.constantFrom('breaks', 'dies', 'idles') },
);

const graph = fc.record({
  tasks: fc.array(fc.record({ kind, after: fc.array(fc.nat(SIZE), { maxLength: 2 }) }), {
    minLength: SIZE,
    maxLength: SIZE,
  }),
  maxRunning: fc.integer({ min: 2, max: 5 }),
  /** How long each service lives. The last is left alone. */
  livesMs: fc.array(fc.integer({ min: 400, max: 2500 }), {
    minLength: IS_SOAK ? 25 : 4,
    maxLength: IS_SOAK ? 25 : 4,
  }),
});

const graphs = fc.sample(fc.noBias(graph), { seed: SEED, numRuns: GRAPHS });

test.for(graphs)(
  'graph %#: each task lands at most once, in order and checked',
  { timeout: 600_000 },
  async (drawn) => {
    const { box, run, tasks, turns, killService, agents } = backlogSandbox({ files: { shared: '' } });
    const jobs = drawn.tasks.map(({ kind, after }, n) => {
      const earlier = [...new Set(after.filter((other) => other < n).map((other) => `j${other}`))];
      const script = `for needed in ${earlier.join(' ')}; do [ -e $needed ] || exit 9; done; echo > $job; ${KINDS[kind].script}`;
      return { id: `j${n}`, kind, after: earlier, script };
    });
    // A conflict can come back with each landing of another task. A task that never passes uses every retry.
    const retry = jobs.filter((job) => job.kind === 'conflicts').length + 1;
    await run(Object.fromEntries(jobs.map(({ id, after, script }) => [id, { after, script }])), {
      maxRunning: drawn.maxRunning,
      check: CHECK,
      retry,
    });
    for (const lifeMs of drawn.livesMs) {
      await sleep(lifeMs);
      killService();
      await box.json(['tasks']);
    }
    await box.muster(['wait']);

    const expected = new Map();
    for (const { id, kind, after } of jobs) {
      const ending = KINDS[kind].lands ? 'landed' : kind === 'dies' ? 'failed' : 'needs-you';
      expected.set(id, after.every((other) => expected.get(other) === 'landed') ? ending : 'blocked');
    }
    const final = await tasks();
    const reasons = final.map(({ label, reason }) => `${label}: ${reason}`).join('\n');
    expect(new Map(final.map(({ label, state }) => [label, state])), reasons).toEqual(expected);

    const started = jobs.filter(({ id }) => expected.get(id) !== 'blocked').map(({ id }) => `${id} first`);
    expect(
      turns()
        .filter((turn) => turn.endsWith(' first'))
        .toSorted(),
    ).toEqual(started.toSorted());

    const landed = final.filter(({ state }) => state === 'landed');
    const tips = box.repo.git('reflog', '--format=%H', 'main').split('\n').reverse().slice(1);
    expect(tips.toSorted()).toEqual(landed.map(({ commit }) => commit).toSorted());
    const recorded = (await listHistory(box.context())).flatMap((entry) =>
      entry.landed.map(({ after }) => after),
    );
    expect(recorded.reverse()).toEqual(tips);
    for (const { commit, label } of landed) {
      const files = box.repo.git('ls-tree', '--name-only', commit).split('\n');
      expect(files).not.toContain('broken');
      expect(files.filter((file) => file.startsWith('heavy-')).length).toBeLessThanOrEqual(2);
      const before = landed.filter((other) => tips.indexOf(other.commit) < tips.indexOf(commit));
      expect(before.map((other) => other.label)).toEqual(
        expect.arrayContaining(jobs.find(({ id }) => id === label).after),
      );
    }
    const sharers = jobs.filter(({ id, kind }) => kind === 'conflicts' && expected.get(id) === 'landed');
    expect(box.repo.read('shared').split('\n').filter(Boolean)).toEqual(
      sharers.map(({ id }) => id).toSorted(),
    );
    expect(agents()).toHaveLength(started.length - landed.length);
    expect(box.repo.git('status', '--porcelain')).toBe('');
  },
);
