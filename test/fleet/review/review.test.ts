import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { resultsDir } from '../../../src/fleet/checks/stored-results.ts';
import { compare } from '../../../src/fleet/compare/compare.ts';
import { pick } from '../../../src/fleet/compare/pick.ts';
import { settleTie } from '../../../src/fleet/compare/settle-tie.ts';
import { NO_EVIDENCE } from '../../../src/fleet/evidence/evidence.ts';
import { storedAnswer } from '../../../src/fleet/review/stored-answers.ts';
import { renderComparison } from '../../../src/ui/compare-table.ts';
import { renderReview } from '../../../src/ui/review.ts';
import { attempt, FIXED, HALF_FIXED, shipping, shop } from '../../support/attempts.ts';
import { startModel } from '../../support/model-server.ts';
import { sandbox } from '../../support/sandbox.ts';

/** A reviewer that chooses the attempt whose diff adds its argument, and says the opposite on stderr. */
const CHOOSER = `
ls -A >> "$SANDBOX/seen"; echo >> "$SANDBOX/asked"; echo '{"choice": "none"}' >&2
tee -a "$SANDBOX/requests" | awk -v wanted="$1" '
  /^# Attempt/ { letter = $3 }
  /^[+]/ && index($0, wanted) { print "{\\"choice\\": \\"" letter "\\", \\"reason\\": \\"Attempt " letter " has it.\\"}" }'`;

/** Attempts named `ava`, `bob` and `cyd`, made without agents. Each writes its own word to one file. */
function tie({ env = {} } = {}) {
  const box = sandbox({ env });
  box.program('chooser', CHOOSER);
  const base = box.repo.git('rev-parse', 'HEAD^{tree}');
  const entries = Object.entries({ ava: 'first', bob: 'second', cyd: 'third' }).map(([name, word]) => {
    box.repo.write({ code: `${word}\n` });
    box.repo.git('add', 'code');
    const places = { worktree_path: `/w/${name}`, branch_name: name, session: name };
    return {
      name,
      agent: { name, prompt: 'The task', model: 'idle', program: {}, ...places },
      tree: box.repo.git('write-tree'),
      outcome: 'passed',
      flags: [],
      unfinished: null,
      size: 1,
      checks: [],
      evidence: { ...NO_EVIDENCE, changes: 'code' },
    };
  });
  async function settle(reviewer, { change = () => ({}), reusesAnswers = true, config = {}, signal } = {}) {
    const workspace = {
      git_dir: box.root,
      checkout: box.repo.dir,
      config: { reviewer, ...config },
      copied: [],
    };
    const ctx = box.context(signal && { signal });
    const attempts = entries.map((entry) => ({ ...entry, ...change(entry, entries) }));
    const setting = { at: ctx, base, branch: 'main', workspace, reusesAnswers };
    const { ranked, decision, review } = await settleTie(ctx, attempts, setting);
    return { first: ranked[0].name, ...decision, review };
  }
  return { box, settle };
}

const withEvidence = (fields) => (entry) => ({ evidence: { ...entry.evidence, ...fields } });

test('pick lands what a trusted reviewer chose for compare, which never learns who wrote it', async () => {
  const box = shop({ config: 'reviewer: {command: "chooser -ge"}' });
  box.program('chooser', CHOOSER);
  const works = [
    {
      'shop.sh': shipping(HALF_FIXED, '# Written by Ava, with finisher.\n# Done.\n'),
      'ava-notes.md': 'notes\n',
    },
    { 'shop.sh': shipping(FIXED) },
  ];
  await attempt(box, works, { name: 'ava' });

  const [first, second] = await compare(box.context(), {});
  const review = {
    outcome: 'chosen',
    choice: 'ava-2',
    reason: 'ava-2 has it.',
    cached: false,
    problem: null,
  };
  expect(first).toMatchObject({ name: 'ava-2', verdict: 'reviewed', review });
  expect(second.review).toBeNull();
  const requests = box.at(box.root).read('requests');
  expect(requests).toContain('Ship orders of fifty free');
  expect(requests).not.toMatch(/\bava\b|finisher/i);
  expect(box.at(box.root).read('seen')).toBe('');
  const plain = new Proxy({}, { get: () => (text) => text });
  expect(renderComparison([first, second], plain, 200).slice(-3)).toEqual([
    'ava-2 is first: the reviewer chose it: ava-2 has it.',
    'Cost of the review: unknown',
    'Verdict: reviewed',
  ]);

  const trusted = box.repo.read('muster.yaml');
  const untrusting = box.context({ env: { ...box.env, MUSTER_TRUST: '' } });
  box.repo.write({ 'muster.yaml': trusted.replace('-ge', '-gt') });
  await expect(compare(untrusting, {})).rejects.toThrow('not trusted: reviewer');
  await expect(pick(untrusting, {})).rejects.toThrow('not trusted: reviewer');
  box.repo.write({ 'muster.yaml': trusted });

  const picked = await pick(untrusting, { keep: true });
  expect(picked.attempts[0].review).toEqual({ ...first.review, cached: true });
  expect(box.repo.read('shop.sh')).toBe(shipping(FIXED));
  expect(box.tally('asked')).toBe(2);
});

test('the reviewer is asked only about what the tests leave tied, and only if that could matter', async () => {
  const { settle } = tie();
  const reviewer = { command: 'chooser third' };
  const proof = withEvidence({ proves: true, fixes: ['test'] });
  for (const change of [
    (entry) => (entry.name === 'ava' ? proof(entry) : {}),
    (_, [{ tree }]) => ({ tree }),
    () => ({ flags: ['deletes a test'] }),
    () => ({ outcome: 'failed' }),
    withEvidence({ specialCases: [{ file: 'code', line: 1, text: '' }] }),
  ])
    expect(await settle(reviewer, { change })).toMatchObject({ first: 'ava', review: null });
  expect(await settle(reviewer, { change: proof })).toMatchObject({ first: 'cyd', verdict: 'proven' });

  const none = { command: 'echo none' };
  const agreed = withEvidence({ agreesWith: ['ava', 'bob', 'cyd'] });
  expect(await settle(undefined, { change: agreed })).toMatchObject({ verdict: 'agreed' });
  expect(await settle(none, { change: agreed })).toMatchObject({
    verdict: 'undecided',
    review: { outcome: 'none' },
  });
  expect(await settle(none, { change: proof })).toMatchObject({
    verdict: 'proven',
    review: { outcome: 'none' },
  });
});

test('a split answer or a failure decides nothing, and the output says which it was', async () => {
  const { settle } = tie();
  for (const [reviewer, said] of [
    [
      { command: 'echo B' },
      /was split, which decides nothing: it chose \w+ in one order and \w+ in the other/,
    ],
    [{ command: 'chooser third; printf "\\033]0;x\\007" >&2; exit 3' }, /failed.*code 3.*\n.*\^\[\]0;x\^G/],
    [{ command: 'chooser third >&2' }, /failed.*was empty/],
    [{ command: 'cat' }, /failed.*held no choice/],
    [{ command: `echo '{"result": "A", "is_error": true}'` }, /failed.*reported an error/],
    [{ command: 'sleep 60', timeoutMs: 50 }, /failed.*no answer within/],
    [{ model: 'openai/gpt-5' }, /failed.*no key for openai/],
  ]) {
    const standing = await settle(reviewer);
    expect(standing).toMatchObject({ first: 'ava', verdict: 'undecided', review: { choice: null } });
    expect(renderReview(standing).join('\n')).toMatch(said);
  }
  const priced = await settle({ command: `echo '{"result": "Choice: none", "total_cost_usd": 0.25}'` });
  expect(renderReview(priced)).toContain('Cost of the review: $0.50');
});

test('a model gets no tools, and its answers are cached unless they fail or the question changes', async () => {
  let failure = { text: '{"choice": "A", "reason": "cut short"}', stop: 'length' };
  const server = await startModel(({ messages: [{ text }] }) => {
    const [letter] = text.split('# Attempt ').find((part) => part.includes('+second'));
    return failure ?? { text: `Choice: ${letter}\nReason: right`, usage: { input: 1_000_000, output: 0 } };
  });
  const { settle } = tie({ env: server.env });
  const config = { models: { 'openai/scripted': { prices: { input: 1, output: 1 } } } };
  const ask = (options = {}, timeoutMs = undefined) =>
    settle({ model: 'openai/scripted', timeoutMs }, { config, ...options });

  expect((await ask()).review).toMatchObject({ outcome: 'failed', cached: false });
  failure = { hang: true };
  expect((await ask({}, 50)).review.problem.kind).toBe('timeout');
  await expect(ask({ signal: AbortSignal.abort() })).rejects.toThrow();
  failure = undefined;
  expect(await ask()).toMatchObject({
    first: 'bob',
    verdict: 'reviewed',
    review: { costUsd: 2, cached: false },
  });

  const asked = server.requests.length;
  expect((await ask()).review).toMatchObject({ choice: 'bob', costUsd: 2, cached: true });
  expect(server.requests).toHaveLength(asked);
  expect((await ask({ reusesAnswers: false })).review.cached).toBe(false);
  expect(
    (await ask({ change: ({ agent }) => ({ agent: { ...agent, prompt: 'Other' } }) })).review.cached,
  ).toBe(false);
  expect(server.requests).toHaveLength(asked + 4);
  expect(server.requests.filter(({ body }) => body.tools)).toEqual([]);
  expect(server.rejected).toEqual([]);
});

test('a stored answer of version 1 is read, and one of another version is not', () => {
  const box = sandbox();
  const stored = storedAnswer(box.context(), box.root, 'question');
  stored.keep({ answer: { choice: null, reason: '' }, costUsd: null });
  const folder = resultsDir(box.context(), box.root);
  const file = path.join(folder, fs.readdirSync(folder)[0]);
  const fixture = fs.readFileSync(new URL('../../fixtures/review-v1.json', import.meta.url), 'utf8');
  fs.writeFileSync(file, fixture);
  expect(stored.recall()).toMatchObject({ answer: { choice: 'B' }, costUsd: 0.01 });
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fixture), version: 2 }));
  expect(stored.recall()).toBeUndefined();
});
