import { TOKENS } from './script.ts';

let serial = 0;

const call = (name, input) => ({
  type: 'function_call',
  name,
  call_id: `call_${serial++}`,
  arguments: JSON.stringify(input),
});

const ITEMS = {
  reply: ({ text }) => ({
    type: 'message',
    role: 'assistant',
    id: `msg_${serial++}`,
    content: [{ type: 'output_text', text }],
  }),
  // Codex asks only about a command that wants out of its sandbox.
  shell: ({ command }) =>
    call('exec_command', { cmd: command, sandbox_permissions: 'require_escalated', justification: 'May I?' }),
  write: ({ path, content }) =>
    call('exec_command', {
      cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch\nEOF`,
    }),
  // A tool in a namespace is given as namespace.name.
  tool({ name, input }) {
    const [own, namespace] = name.split('.').reverse();
    return { ...call(own, input), namespace };
  },
  question: ({ question, options }) =>
    call('request_user_input', {
      questions: [
        {
          id: 'q',
          header: 'Choice',
          question,
          options: options.map((label) => ({ label, description: label })),
        },
      ],
    }),
};

function toMessage(item) {
  if (item.type?.endsWith('_output')) return [{ role: 'tool', text: JSON.stringify(item.output) }];
  if (item.role !== 'user' && item.role !== 'assistant') return [];
  return [{ role: item.role, text: item.content.map(({ text }) => text).join('') }];
}

/** OpenAI's Responses API, with Codex's tools. */
export const responses = {
  parse({ url, body }) {
    if (!url.endsWith('/responses')) return undefined;
    return { messages: body.input.flatMap(toMessage), model: body.model, aside: Boolean(body.text?.format) };
  },
  async respond(step, reply) {
    if (step.type === 'error') return reply.json({ error: { message: step.message } }, step.status);
    if (step.type === 'limit')
      return reply.json(
        { error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: step.resetsAt } },
        429,
      );
    const send = (type, fields) => reply.event({ type, ...fields }, type);
    const id = `resp_${serial++}`;
    send('response.created', { response: { id } });
    await reply.held();
    send('response.output_item.done', { item: ITEMS[step.type](step) });
    const { input, output } = TOKENS;
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    send('response.completed', { response: { id, usage } });
  },
};
