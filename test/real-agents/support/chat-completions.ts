import { TOKENS } from './script.ts';

const textOf = (content) =>
  Array.isArray(content) ? content.map(({ text }) => text).join('') : (content ?? '');

/** The tools are opencode's. */
function callFor(step) {
  if (step.type === 'shell') return ['bash', { command: step.command, description: 'Run it' }];
  if (step.type === 'write') return ['write', { filePath: step.path, content: step.content }];
  if (step.type === 'tool') return [step.name, step.input];
  const options = step.options.map((label) => ({ label, description: label }));
  return ['question', { questions: [{ question: step.question, header: 'Pick', options }] }];
}

function deltaFor(step) {
  if (step.type === 'reply') return { content: step.text };
  const [name, input] = callFor(step);
  const call = { name, arguments: JSON.stringify(input) };
  return { tool_calls: [{ index: 0, id: `call_${crypto.randomUUID()}`, type: 'function', function: call }] };
}

/** OpenAI's Chat Completions API. */
export const chatCompletions = {
  parse({ url, body }) {
    if (!url.endsWith('/chat/completions')) return undefined;
    const messages = body.messages
      .filter(({ role }) => role !== 'system')
      .map(({ role, content }) => ({ role, text: textOf(content) }));
    return { messages, model: body.model, aside: !body.tools?.length };
  },
  async respond(step, reply) {
    if (step.type === 'error') return reply.json({ error: { message: step.message } }, step.status);
    if (step.type === 'limit') {
      const headers = { 'retry-after': String(step.resetsAt - Math.floor(Date.now() / 1000)) };
      return reply.json({ error: { message: 'The usage limit has been reached' } }, 429, headers);
    }
    reply.event({ choices: [{ index: 0, delta: { role: 'assistant', ...deltaFor(step) } }] });
    await reply.held();
    reply.event({
      choices: [{ index: 0, delta: {}, finish_reason: step.type === 'reply' ? 'stop' : 'tool_calls' }],
      usage: { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output },
    });
    reply.event('[DONE]');
  },
};
