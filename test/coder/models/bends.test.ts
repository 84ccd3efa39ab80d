/** Ways in which small models and compatible servers bend the protocol, from other agents' and proxies' bug reports. */
import { describe, expect, test } from 'vitest';
import { resultsFor, scriptedModel, user } from '../../support/open-model.ts';

const properties = {
  path: { type: 'string' },
  line_count: { type: 'integer' },
  all: { anyOf: [{ type: 'boolean' }, { type: 'null' }] },
  items: { type: 'array', items: { type: 'object', properties: { n: { type: 'number' } } } },
};
const tools = [
  {
    name: 'read_file',
    description: 'Reads.',
    parameters: { type: 'object', properties, required: ['path'] },
  },
];

async function replyTo(scripted, id = 'openai/scripted') {
  const { complete, heard } = await scriptedModel(id, [scripted]);
  return { ...(await complete(undefined, { tools })), heard };
}

describe('a call', () => {
  const callFor = async (name, input) => (await replyTo({ calls: [{ name, input }] })).message.toolCalls[0];

  test.each([
    ['ReadFile', 'read_file'],
    [' functions.read_file:0', 'read_file'],
    ['read_file<|channel|>commentary', 'read_file'],
    ['read', 'read'],
    ['tools/read it', 'tools_read_it'],
  ])('to %j is one to %s', async (given, name) => {
    expect((await callFor(given, '{}')).name).toBe(name);
  });

  test.each([
    ['encoded twice', JSON.stringify('{"path":"a"}'), { path: 'a' }],
    ['after an empty object', '{}{"path":"}{"}', { path: '}{' }],
    ['sent again', '{"path":"a"}{"path":"a"}', { path: 'a' }],
    ['with a raw line break and a last comma', '{"path":"a\n,}",\n}', { path: 'a\n,}' }],
    ['of null', 'null', {}],
    ['as strings', '{"path":"7","line_count":"7","all":"True"}', { path: '7', line_count: 7, all: true }],
    ['with a list as a string', JSON.stringify({ items: '[{"n":"1.5"}]' }), { items: [{ n: 1.5 }] }],
    ['in camel case', '{"lineCount":2}', { line_count: 2 }],
    [
      'with null for what is optional',
      '{"path":null,"line_count":null,"all":null}',
      { path: null, all: null },
    ],
  ])('with arguments %s is mended', async (_, input, mended) => {
    expect(JSON.parse((await callFor('read_file', input)).arguments)).toEqual(mended);
  });

  test.each([
    '{"path": "a", "line_count": 1',
    '{"path":"a"}{"path":"b"}',
    '{"path": a}',
    '{"Path":"a", "path":"b"}',
    '{"line_count": "seven", "all": "yes"}',
    '{"line_count": "12345678901234567890"}',
  ])('with the arguments %s is left as it is', async (input) => {
    expect((await callFor('read_file', input)).arguments).toBe(input);
  });
});

describe('a reply', () => {
  const events = (...choices) =>
    choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join('');
  const said = (content, finish_reason) => ({ delta: { content }, finish_reason });
  const thought = { type: 'thinking', thinking: [{ type: 'text', text: 'Hmm.' }] };
  const call = { id: 'c', function: { name: 'read_file', arguments: '{}' } };
  const zeros = { choices: [said('Hi', 'stop')], usage: { prompt_tokens: 0, completion_tokens: 0 } };

  test.each([
    ['with an end mark and no finish reason', `${events(said('Hi'))}data: [DONE]\n\n`, { stop: 'end' }],
    ["with another provider's finish reason", events(said('Hi', 'MAX_TOKENS')), { stop: 'length' }],
    [
      'in parts',
      events(said([thought]), said([{ type: 'text', text: 'Hi' }], 'stop')),
      { message: { reasoning: 'Hmm.' } },
    ],
    [
      'that is not streamed',
      JSON.stringify(
        { choices: [{ message: { content: 'Hi', tool_calls: [call, { ...call, id: 'd' }] } }] },
        null,
        2,
      ),
      { message: { toolCalls: [{ id: 'c' }, { id: 'd' }] } },
    ],
    ['with zeros for its usage', `data: ${JSON.stringify(zeros)}\n\n`, { usage: { inputTokens: null } }],
  ])('%s is read', async (_, raw, expected) => {
    const reply = await replyTo({ raw });
    expect([reply.message.text, reply.heard.text, reply.heard.retries]).toEqual(['Hi', ['Hi'], []]);
    expect(reply).toMatchObject(expected);
  });

  test.each(['openai/scripted', 'ollama/qwen3'])('from %s with think tags has them taken out', async (id) => {
    const { message, heard } = await replyTo({ text: '<think>Hmm.</think>\n\nUse <think>.' }, id);
    expect([message.reasoning, message.text, heard.text.join('')]).toEqual([
      'Hmm.',
      'Use <think>.',
      'Use <think>.',
    ]);
  });
});

test("Mistral's rules for ids and for the order of roles are learnt from its refusals", async () => {
  const { complete, requests } = await scriptedModel('openai/scripted', ({ messages }) => {
    const id = messages.find(({ callId }) => callId)?.callId;
    if (!/^[a-z\d]{9}$/i.test(id))
      return { status: 400, error: `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.` };
    if (/tool,user/.test(messages.map(({ role }) => role)))
      return { status: 400, error: "Unexpected role 'user' after role 'tool'" };
    return { text: 'ok' };
  });
  const called = {
    role: 'assistant',
    text: '',
    toolCalls: [{ id: 'call_1', name: 'read_file', arguments: '{}' }],
  };
  const history = [user('task'), called, ...resultsFor(called), user('stop')];
  expect([(await complete(history)).message.text, (await complete(history)).message.text]).toEqual([
    'ok',
    'ok',
  ]);
  expect(requests).toHaveLength(4);
});
