/** The scripted model's dialect for Anthropic's Messages API, with Claude Code's tools. */
import { randomUUID } from 'node:crypto';
import { TOKENS } from './script.ts';

const CALLS = {
  shell: ({ command }) => ({ name: 'Bash', input: { command, description: 'Run a command' } }),
  write: ({ path, content }) => ({ name: 'Write', input: { file_path: path, content } }),
  // Given a list of inputs, it calls the tool with each in one reply.
  tool: ({ name, input }) => [input].flat().map((each) => ({ name, input: each })),
  question({ question, options }) {
    const choices = options.map((label) => ({ label, description: `Choose ${label}` }));
    const questions = [{ question, header: 'Choice', multiSelect: false, options: choices }];
    return { name: 'AskUserQuestion', input: { questions } };
  },
};

function toMessages({ role, content }) {
  if (role !== 'user' && role !== 'assistant') return [];
  if (typeof content === 'string') return [{ role, text: content }];
  return content.map((block) =>
    block.type === 'tool_result'
      ? { role: 'tool', text: JSON.stringify(block.content) }
      : { role, text: block.text ?? '' },
  );
}

export const anthropic = {
  parse({ method, url, body }) {
    if (method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(url)) return undefined;
    return { messages: body.messages.flatMap(toMessages), model: body.model, aside: !body.tools?.length };
  },

  async respond(step, reply, { model }) {
    if (step.type === 'error') {
      const error = { type: 'invalid_request_error', message: step.message };
      return reply.json({ type: 'error', error }, step.status);
    }
    if (step.type === 'limit') {
      const error = { type: 'rate_limit_error', message: 'The usage limit is reached.' };
      return reply.json({ type: 'error', error }, 429, {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-reset': String(step.resetsAt),
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      });
    }
    const send = (type, fields = {}) => reply.event({ type, ...fields }, type);
    const usage = { input_tokens: TOKENS.input, output_tokens: 1 };
    const id = randomUUID().replaceAll('-', '');
    send('message_start', {
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
    });
    const calls = [CALLS[step.type]?.(step) ?? []].flat();
    const blocks = calls.map(({ name, input }, n) => [
      { type: 'tool_use', id: `toolu_${id}${n}`, name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]);
    if (calls.length === 0)
      blocks.push([
        { type: 'text', text: '' },
        { type: 'text_delta', text: step.text },
      ]);
    for (const [index, [block, delta]] of blocks.entries()) {
      send('content_block_start', { index, content_block: block });
      send('content_block_delta', { index, delta });
      await reply.held();
      send('content_block_stop', { index });
    }
    send('message_delta', {
      delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: TOKENS.output },
    });
    send('message_stop');
  },
};
