import { TOKENS } from './script.ts';

function callFor(step) {
  if (step.type === 'shell') return { name: 'run_shell_command', args: { command: step.command } };
  if (step.type === 'write')
    return { name: 'write_file', args: { file_path: step.path, content: step.content } };
  if (step.type === 'tool') return { name: step.name, args: step.input };
  const options = step.options.map((label) => ({ label, description: label }));
  return {
    name: 'ask_user',
    args: { questions: [{ question: step.question, header: 'Pick', type: 'choice', options }] },
  };
}

const chunk = (part, rest = {}) => ({ candidates: [{ content: { role: 'model', parts: [part] }, ...rest }] });

/** Google's generateContent API. */
export const geminiApi = {
  parse({ url, body }) {
    const [, model] = /\/models\/([^:]+):(streamG|g)enerateContent/.exec(url) ?? [];
    if (!model) return undefined;
    const messages = body.contents.flatMap(({ role, parts }) =>
      parts.map(({ text = '', functionResponse }) => {
        if (functionResponse) return { role: 'tool', text: JSON.stringify(functionResponse.response) };
        return { role: role === 'model' ? 'assistant' : 'user', text };
      }),
    );
    return { messages, model, aside: !body.tools?.length };
  },
  async respond(step, reply, { url }) {
    if (step.type === 'error')
      return reply.json(
        { error: { code: step.status, message: step.message, status: 'INVALID_ARGUMENT' } },
        step.status,
      );
    if (step.type === 'limit') {
      const retryDelay = `${step.resetsAt - Math.floor(Date.now() / 1000)}s`;
      const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }];
      const message = 'You exceeded your current quota, please check your plan and billing details.';
      return reply.json({ error: { code: 429, message, status: 'RESOURCE_EXHAUSTED', details } }, 429);
    }
    const part = step.type === 'reply' ? { text: step.text } : { functionCall: callFor(step) };
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: TOKENS.input + TOKENS.output,
    };
    const whole = { ...chunk(part, { finishReason: 'STOP' }), usageMetadata };
    if (!url.includes(':stream')) return reply.json(whole);
    await reply.held();
    reply.event(whole);
  },
};
