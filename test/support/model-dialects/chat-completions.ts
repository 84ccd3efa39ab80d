import { halves, insist, toolNames } from './rules.ts';

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  event({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });

function fragments(calls, quirk) {
  const each = calls.map(({ id, name, json }, n) => {
    const index = ['no-index', 'bare'].includes(quirk) ? undefined : quirk === 'one-index' ? 0 : n;
    const first = { index, type: 'function', function: { name, arguments: '' } };
    return [
      ['no-id', 'bare'].includes(quirk) ? first : { ...first, id },
      ...halves(json).map((piece) => ({ index, function: { arguments: piece } })),
    ];
  });
  // Calls that have their own indexes may take turns.
  return quirk ? each.flat() : [0, 1, 2].flatMap((n) => each.flatMap((pieces) => pieces[n] ?? []));
}

export const chatCompletions = ({ isDeepseek }) => ({
  overflow: "This model's maximum context length is 128000 tokens. Please reduce the length of the messages.",
  error: (message) => ({ error: { message, type: 'invalid_request_error', code: null } }),

  read(body) {
    const messages = body.messages.map(({ role, content, tool_calls, tool_call_id, reasoning_content }) => {
      insist(typeof content === 'string' || tool_calls, 'content must be a string.');
      insist(
        role !== 'assistant' || content || tool_calls,
        'An assistant message needs content or tool_calls.',
      );
      insist(tool_calls?.length !== 0, 'tool_calls must not be empty.');
      insist(
        !(isDeepseek && body.tools && role === 'assistant') || typeof reasoning_content === 'string',
        'The reasoning_content in the thinking mode must be passed back to the API.',
      );
      const calls = tool_calls?.map(({ id, function: call }) => ({
        id,
        name: call.name,
        input: JSON.parse(call.arguments),
      }));
      return {
        role,
        text: content ?? '',
        ...(calls && { calls }),
        ...(role === 'tool' && { callId: tool_call_id }),
      };
    });
    return {
      system: messages.find(({ role }) => role === 'system')?.text ?? '',
      messages: messages.filter(({ role }) => role !== 'system'),
      tools: toolNames(body.tools, (tool) => [tool.function.name, tool.function.parameters]),
    };
  },

  frames({ text, reasoning, calls, quirk, stop, usage }, { body }) {
    // Servers with quirks also tend to end with "stop" after calls.
    const usual = calls.length > 0 && !quirk ? 'tool_calls' : 'stop';
    const counts = usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      ...(isDeepseek
        ? { prompt_cache_hit_tokens: usage.cached ?? 0 }
        : { prompt_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written } }),
    };
    return {
      body: [
        ': keep-alive\n\n',
        chunk({ role: 'assistant', content: null }),
        ...halves(reasoning).map((piece) => chunk({ content: null, reasoning_content: piece })),
        ...halves(text).map((content) => chunk({ content })),
        ...fragments(calls, quirk).map((fragment) => chunk({ tool_calls: [fragment] })),
      ],
      end: [
        chunk({}, { length: 'length', refusal: 'content_filter' }[stop] ?? usual),
        counts && body.stream_options?.include_usage ? event({ choices: [], usage: counts }) : '',
        'data: [DONE]\n\n',
      ],
      error: event({ error: { message: 'The server had an error.', type: 'server_error' } }),
    };
  },
});
