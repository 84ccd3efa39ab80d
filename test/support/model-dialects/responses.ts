import { halves, insist, namedEvent, toolNames } from './rules.ts';

export const responses = {
  overflow: 'Your input exceeds the context window of this model. Please adjust your input and try again.',
  error: (message) => ({ error: { message, type: 'invalid_request_error', code: null } }),

  read({ instructions, input, tools, store }) {
    const messages = [];
    for (const [n, item] of input.entries()) {
      const next = input[n + 1];
      if (item.type === 'reasoning') {
        insist(store !== false || item.encrypted_content, `Item with id '${item.id}' not found.`);
        insist(
          next && next.role !== 'user',
          `Item '${item.id}' of type 'reasoning' was provided without its required following item.`,
        );
      } else if (item.type === 'function_call') {
        if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' });
        const last = messages.at(-1);
        last.calls = [
          ...(last.calls ?? []),
          { id: item.call_id, name: item.name, input: JSON.parse(item.arguments) },
        ];
      } else if (item.type === 'function_call_output')
        messages.push({ role: 'tool', text: item.output, callId: item.call_id });
      else messages.push({ role: item.role, text: item.content });
    }
    return {
      system: instructions,
      messages,
      tools: toolNames(tools, (tool) => [tool.name, tool.parameters]),
    };
  },

  frames({ text, reasoning, calls, stop, usage }, { body }) {
    const output = [
      reasoning && {
        type: 'reasoning',
        id: `rs_${body.input.length}`,
        summary: [{ type: 'summary_text', text: reasoning }],
        encrypted_content: body.include?.includes('reasoning.encrypted_content') ? 'sealed' : null,
      },
      text && {
        type: 'message',
        role: 'assistant',
        phase: calls.length > 0 ? 'commentary' : 'final_answer',
        content: [{ type: 'output_text', text }],
      },
      ...calls.map(({ id, name, json }) => ({
        type: 'function_call',
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: json,
      })),
    ].filter(Boolean);
    const response = {
      output,
      incomplete_details: stop
        ? { reason: stop === 'length' ? 'max_output_tokens' : 'content_filter' }
        : null,
      usage: usage && {
        input_tokens: usage.input,
        output_tokens: usage.output,
        input_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written ?? 0 },
      },
    };
    return {
      body: [
        { type: 'response.created', response: { output: [] } },
        ...halves(reasoning).map((delta) => ({ type: 'response.reasoning_summary_text.delta', delta })),
        ...halves(text).map((delta) => ({ type: 'response.output_text.delta', delta })),
        ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
      ].map(namedEvent),
      end: [namedEvent({ type: stop ? 'response.incomplete' : 'response.completed', response })],
      error: namedEvent({
        type: 'response.failed',
        response: { error: { code: 'server_error', message: 'The server had an error.' } },
      }),
    };
  },
};
