import { describe, expect, test } from 'vitest';
import { MODEL_KEY } from '../../support/model-server.ts';
import { resultsFor, scriptedModel, user } from '../../support/open-model.ts';

const read = (path, more) => ({ name: 'read_file', input: { path }, ...more });
const THOUGHTFUL = { reasoning: 'Hmm.', text: 'Reading.', calls: [read('a')] };

async function firstRound(complete) {
  const { message } = await complete([user('task')]);
  return [user('task'), message, ...resultsFor(message)];
}

describe('a compatible server', () => {
  test.each(['one-index', 'no-index', 'no-id', 'bare'])(
    'two calls stay two with the quirk %s',
    async (quirk) => {
      const { complete, requests } = await scriptedModel('openai/any/name', [
        { calls: [read('a'), read('b')], quirk },
        {},
      ]);
      await complete(await firstRound(complete));
      const [, { calls }, ...results] = requests[1].messages;
      expect(calls).toMatchObject([read('a'), read('b')]);
      expect(results.map(({ text }) => text)).toEqual(calls.map(({ id }) => `result of ${id}`));
      expect(requests[1].body.model).toBe('any/name');
    },
  );

  test('an id that was used before is replaced', async () => {
    const reply = { calls: [read('a', { id: 'x' }), read('b', { id: 'x' })] };
    const { complete } = await scriptedModel('openai/scripted', [reply, reply]);
    const history = await firstRound(complete);
    const calls = [...history[1].toolCalls, ...(await complete(history)).message.toolCalls];
    expect(new Set(calls.map(({ id }) => id)).size).toBe(4);
  });

  test('needs no key, and has no price even under a known name', async () => {
    const { complete, requests } = await scriptedModel('openai/gpt-5.4', [{}], {
      env: { OPENAI_API_KEY: '' },
    });
    expect((await complete()).usage.costUsd).toBeNull();
    expect(requests[0].headers).not.toHaveProperty('authorization');
  });

  test('stream_options is left out once refused', async () => {
    const { complete, requests } = await scriptedModel('openai/scripted', ({ body }) =>
      body.stream_options ? { status: 422, error: 'Unknown field: stream_options' } : { text: 'ok' },
    );
    expect([(await complete()).message.text, (await complete()).message.text]).toEqual(['ok', 'ok']);
    expect(requests).toHaveLength(3);
  });

  test.each([
    ['gpt-5.4', 'max_completion_tokens', 1],
    ['my-deployment', 'max_completion_tokens', 2],
    ['o3', 'max_tokens', 2],
  ])('maxOutput reaches %s as %s', async (name, taken, tries) => {
    const script = ({ body }) => {
      const [refused] = Object.keys(body).filter((key) => key.startsWith('max_') && key !== taken);
      return refused ? { status: 400, error: `Unsupported parameter: '${refused}'.` } : {};
    };
    const config = { models: { [`openai/${name}`]: { maxOutput: 900 } } };
    const { complete, requests } = await scriptedModel(`openai/${name}`, script, { config });
    await complete();
    expect([requests.at(-1).body[taken], requests.length]).toEqual([900, tries]);
  });

  test('a retry keeps nothing of the broken try', async () => {
    const { complete } = await scriptedModel('openai/scripted', [
      { ...THOUGHTFUL, cut: 'end' },
      { text: 'ok' },
    ]);
    expect((await complete()).message).toEqual({ role: 'assistant', text: 'ok', toolCalls: [] });
  });
});

test('DeepSeek gets reasoning_content back on every message, empty if there was none', async () => {
  const { complete, requests } = await scriptedModel('deepseek/deepseek-flash', [
    THOUGHTFUL,
    { text: 'ok' },
    {},
  ]);
  const history = await firstRound(complete);
  await complete([...history, (await complete(history)).message, user('more')]);
  const said = requests[2].body.messages.filter(({ role }) => role === 'assistant');
  expect(said.map((message) => message.reasoning_content)).toEqual(['Hmm.', '']);
  expect(requests[0].headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
});

describe("OpenAI's own API", () => {
  const open = (script) => scriptedModel('openai/gpt-5.4', script, { official: true });

  test('stores nothing, and gets its reasoning and phase back', async () => {
    const { complete, requests } = await open([THOUGHTFUL, {}]);
    await complete(await firstRound(complete));
    expect(requests[1].body).toMatchObject({
      store: false,
      input: [{}, { encrypted_content: 'sealed' }, { phase: 'commentary' }, { type: 'function_call' }, {}],
    });
  });

  test('goes on without summaries or old reasoning when they are refused', async () => {
    const { complete, requests } = await open([
      THOUGHTFUL,
      { status: 400, error: 'Your organization must be verified to generate reasoning summaries.' },
      { status: 400, error: 'The encrypted content for item rs_1 could not be verified.' },
      {},
    ]);
    await complete(await firstRound(complete));
    expect(requests[3].body).not.toHaveProperty('reasoning');
    expect(requests[3].body.input.map(({ type }) => type)).not.toContain('reasoning');
  });
});

describe('Anthropic', () => {
  const open = (script, name = 'claude-opus-5-5') =>
    scriptedModel(`anthropic/${name}`, script, { official: true });
  const thoughtsIn = ({ body }) =>
    body.messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? []));

  test('gets signed thinking back, and marks the system prompt and the latest turns for the cache', async () => {
    const usage = { input: 1_000_000, cached: 500_000, written: 400_000, output: 100_000 };
    const { complete, requests } = await open([THOUGHTFUL, { usage }]);
    const reply = await complete(await firstRound(complete));
    const marked = { cache_control: { type: 'ephemeral' } };
    expect(requests[1].body).toMatchObject({
      thinking: { type: 'adaptive' },
      system: [marked],
      messages: [{ content: [marked] }, {}, { content: [marked] }],
    });
    expect(thoughtsIn(requests[1])).toEqual(['Hmm.']);
    expect(reply.usage.costUsd).toBeCloseTo(0.1 * 4 + 0.5 * 0.2 + 0.4 * 5 + 0.1 * 20);
  });

  test('thinking that a changed system prompt voids is dropped once, and later thinking is kept', async () => {
    const { complete, requests, rejected } = await open([
      THOUGHTFUL,
      { ...THOUGHTFUL, reasoning: 'New.' },
      {},
    ]);
    const history = await firstRound(complete);
    const { message } = await complete(history, { system: 'Changed.' });
    await complete([...history, message, ...resultsFor(message)], { system: 'Changed.' });
    expect(rejected).toEqual([expect.stringContaining('signature')]);
    expect(thoughtsIn(requests[2])).toEqual(['New.']);
  });

  test('a spending cap is not tried again, though it comes as a rate limit', async () => {
    const details = { error_code: 'enforced_spend_limit_reached' };
    const raw = JSON.stringify({
      type: 'error',
      error: { type: 'rate_limit_error', message: 'No.', details },
    });
    const { complete, requests } = await open([{ status: 429, raw }]);
    await expect(complete()).rejects.toMatchObject({
      details: { hint: expect.stringContaining('spending limit') },
    });
    expect(requests).toHaveLength(1);
  });

  test('a reply that ended in its thinking is not sent back', async () => {
    const { complete, requests } = await open([{ reasoning: 'Hmm', stop: 'length' }, {}]);
    await complete([...(await firstRound(complete)), user('go on')]);
    expect(requests[1].messages).toEqual([user('task'), user('go on')]);
  });

  test('cut-off arguments stay malformed, and none at all are {}', async () => {
    const calls = [{ name: 'list_dir' }, { name: 'run_terminal', input: '{"command": "rm -r build' }];
    const { complete, requests } = await open([{ calls, stop: 'length' }], 'claude-haiku-4-5');
    expect((await complete()).message.toolCalls.map((call) => call.arguments)).toEqual([
      '{}',
      calls[1].input,
    ]);
    expect(requests[0].body.thinking.type).toBe('enabled');
  });
});

describe('Ollama', () => {
  const afterReading = (bytes) => {
    const message = {
      role: 'assistant',
      text: '',
      toolCalls: [{ id: 'c', name: 'read_file', arguments: '{}' }],
    };
    return [user('the task'), message, ...resultsFor(message, 'x'.repeat(bytes))];
  };

  test("a 40 KB file doesn't push the task out of a 4,096-token default", async () => {
    const { complete, requests } = await scriptedModel('ollama/qwen3', [{}]);
    await complete(afterReading(40_000));
    expect(requests[0].messages[0]).toEqual(user('the task'));
    expect(requests[0].body).toMatchObject({ options: { num_ctx: 32_768 }, truncate: false });
  });

  test('a model with a smaller window overflows instead of forgetting', async () => {
    const { complete, model, rejected } = await scriptedModel('ollama/tiny', [], {
      ollama: { context: 4096 },
    });
    await expect(complete(afterReading(40_000))).rejects.toMatchObject({ reason: 'overflow' });
    expect([model.contextTokens, rejected]).toEqual([4096, []]);
    await expect(complete(afterReading(18_000))).rejects.toMatchObject({ reason: 'overflow' });
    expect(rejected).toHaveLength(1);
  });

  test('a missing model names the pull', async () => {
    const { complete } = await scriptedModel('ollama/qwen3', [{ status: 404, error: 'model not found' }]);
    await expect(complete()).rejects.toMatchObject({ details: { hint: 'run: ollama pull qwen3' } });
  });
});
