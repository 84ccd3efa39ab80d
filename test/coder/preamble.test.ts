import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { call, coderScene } from '../support/coder.ts';

const no = async () => 'deny';
const THOUGHTFUL = { reasoning: 'Hmm.', text: 'done' };
const textsOf = ({ messages }) => messages.map(({ text }) => text).join('\n');
const thoughtsIn = ({ body }) =>
  body.messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? []));

/** Each turn is taken by a newly opened coder, as with `muster ask --resume`. */
async function claudeScene(script) {
  const scene = await coderScene(script, { files: { 'AGENTS.md': 'Use tabs.' } });
  Object.assign(scene.box.env, scene.model.allEnv);
  let resume: string | undefined;
  async function withCoder(action, choices) {
    const coder = await scene.open({ resume, model: 'anthropic/claude-opus-5-5', ...choices });
    resume = coder.id;
    await action(coder).finally(() => coder.close());
  }
  return { ...scene, withCoder, turn: (choices) => withCoder((coder) => coder.prompt('go', no), choices) };
}

test('the system prompt stays fixed until a compaction, and changes reach the model in the messages', async () => {
  const remember = { reasoning: 'Hmm.', calls: [call('remember', { note: 'Run make.' })] };
  const { repo, model, turn, withCoder } = await claudeScene([remember, ...Array(5).fill(THOUGHTFUL)]);
  await turn();
  repo.write({ 'AGENTS.md': 'Use spaces.' });
  await turn();
  await turn();
  const last = model.requests[3];
  expect([model.rejected, new Set(model.requests.map(({ system }) => system)).size]).toEqual([[], 1]);
  expect(thoughtsIn(last)).toHaveLength(3);
  expect(textsOf(last).match(/Use spaces|\d\. Run make/g)).toEqual(['Use spaces', '1. Run make']);

  await withCoder((coder) => coder.compact());
  await turn();
  expect(model.requests[5].system).toMatch(/Use spaces.*Run make/s);
});

test('thinking that a change of mode voids is refused once, and not again in later turns', async () => {
  const { model, turn } = await claudeScene(() => THOUGHTFUL);
  for (const mode of ['plan', 'build', 'build']) await turn({ mode });
  expect(model.rejected).toHaveLength(1);
  expect(model.requests.map((request) => thoughtsIn(request).length)).toEqual([0, 0, 1]);
});

test('stored instructions and asides are used, and go with a message that is dropped', async () => {
  const { box, model, open } = await coderScene(() => ({ text: 'done' }));
  const fixture = fs.readFileSync(
    path.join(import.meta.dirname, '../fixtures/conversation-v1-asides.jsonl'),
    'utf8',
  );
  const log = path.join(box.paths.project(box.repo.dir), 'conversations/c1.jsonl');
  box.repo.write({ [log]: fixture.replace('/home/user/shop', box.repo.dir) });
  const coder = await open({ resume: 'c1' });
  await coder.prompt('more', no);
  await coder.truncate('m1');
  await coder.prompt('afresh', no);
  const [before, after] = model.requests;
  expect([before.system, after.system].map((system) => system.includes('Use tabs.'))).toEqual([true, false]);
  expect([textsOf(before), textsOf(after)]).toEqual([
    expect.stringMatching(/was empty.*no longer have/s),
    'afresh',
  ]);
});

test('tools and results are fitted to a small context, and an overflow that remains says what would help', async () => {
  const read = { calls: [call('read_file', { path: 'long' }), call('list_dir', { path: 'many' })] };
  const many = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`many/${`${n}`.padEnd(200, 'x')}`, '']),
  );
  const { model, open } = await coderScene([{ overflow: true }, read, { text: 'done' }], {
    config: 'models: {openai/scripted: {context: 4096}}\nautoCompact: {enabled: false}',
    files: { long: 'line\n'.repeat(1500), ...many },
  });
  const coder = await open();
  const notices = [];
  coder.on((event) => event.type === 'notice' && notices.push(event.text));
  expect((await coder.prompt('go', no)).problem.hint).toMatch(
    /^the instructions and tools alone take.*--ctx-size/,
  );
  await coder.retry(no);
  expect(notices).toEqual([expect.stringContaining('context of 4096 tokens, these tools are left out')]);
  const { tools, messages } = model.requests.at(-1);
  expect(['edit_file', 'run_terminal', 'browser_open'].map((name) => tools.includes(name))).toEqual([
    true,
    true,
    false,
  ]);
  expect(messages.slice(-2).map(({ text }) => text)).toEqual([
    expect.stringMatching(/of 1500; go on with offset \d+]$/),
    expect.stringContaining('ask for less at a time'),
  ]);
});
