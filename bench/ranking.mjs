/**
 * Scores the part of the ranking that needs neither a model nor a test run, on published attempts. Each line of the
 * file is `{attempts: [{patch, resolved, oldTestsPass}]}`, and the file may be gzipped.
 */
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import * as z from 'zod';

const taskSchema = z.object({
  attempts: z.array(
    z.object({ patch: z.string().nullish(), resolved: z.boolean(), oldTestsPass: z.boolean().nullish() }),
  ),
});

const MODULES = [
  'evidence/agreement',
  'evidence/change-kind',
  'evidence/evidence',
  'evidence/patch-files',
  'compare/rank',
  'compare/verdict',
];

/** The product's own code, since a copy of the rule would prove nothing. */
function loadRanking() {
  const contents = MODULES.map((name) => `export * from './${name}.ts';`).join('\n');
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: path.resolve(import.meta.dirname, '../src/fleet') },
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

function readTasks(file) {
  const bytes = fs.readFileSync(file);
  const text = new TextDecoder().decode(file.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  return text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    try {
      return taskSchema.parse(JSON.parse(line));
    } catch (error) {
      throw new Error(`${file}, line ${index + 1}, is not a task: ${error.message}`);
    }
  });
}

/** Empty patches, and those known to fail the old tests, could never be picked, so chance doesn't draw them either. */
const candidatesOf = ({ attempts }) =>
  attempts.filter(({ patch, oldTestsPass }) => patch?.trim() && oldTestsPass !== false);

function judge(muster, candidates) {
  const changes = candidates.map(({ patch }) => muster.sortByPath(muster.parsePatch(patch)));
  const voters = changes.map((change, index) => ({
    name: String(index),
    tree: candidates[index].patch,
    tokens: muster.tokensOf(change),
  }));
  const attempts = voters.map((voter, index) => ({
    ...voter,
    resolved: candidates[index].resolved,
    outcome: 'passed',
    flags: [],
    unfinished: null,
    checks: [],
    size: muster.sizeWithoutTests(changes[index]),
    evidence: {
      ...muster.NO_EVIDENCE,
      ...muster.agreementOf(voter, voters),
      changes: muster.kindOf(changes[index]),
    },
  }));
  const ranked = muster.rankAttempts(attempts);
  const right = attempts.filter(({ resolved }) => resolved).length;
  return {
    verdict: muster.decide(ranked, { branch: 'main' }).verdict,
    chance: attempts.length > 0 ? right / attempts.length : 0,
    smallest: Number(attempts.toSorted((a, b) => a.size - b.size)[0]?.resolved ?? 0),
    muster: Number(ranked[0]?.resolved ?? 0),
    oracle: Number(right > 0),
  };
}

export async function scoreRanking(file) {
  const muster = await loadRanking();
  const scores = readTasks(file).map((task) => judge(muster, candidatesOf(task)));
  const pools = {
    All: scores,
    'With both a right and a wrong patch': scores.filter(({ chance }) => chance > 0 && chance < 1),
    'Verdict `agreed`': scores.filter(({ verdict }) => verdict === 'agreed'),
    'Verdict `only`': scores.filter(({ verdict }) => verdict === 'only'),
    'Verdict `undecided`': scores.filter(({ verdict }) => verdict === 'undecided'),
  };
  console.log(
    '| Tasks | Number | Chance | Smallest change | muster | Oracle |\n| --- | --- | --- | --- | --- | --- |',
  );
  for (const [name, pool] of Object.entries(pools)) {
    const percent = (key) =>
      `${((100 * pool.reduce((sum, each) => sum + each[key], 0)) / pool.length).toFixed(1)}%`;
    const figures = ['chance', 'smallest', 'muster', 'oracle'].map((key) =>
      pool.length > 0 ? percent(key) : '-',
    );
    console.log(`| ${[name, pool.length, ...figures].join(' | ')} |`);
  }
}
