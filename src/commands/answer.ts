import type { Answer } from '../agents/adapter.ts';
import { answerAgent } from '../fleet/messages/approve-deny.ts';
import { visible } from '../ui/escape.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

/** `approve` and `deny` differ in one word. */
export function defineAnswer(verb: Answer, past: string): Define {
  return (command, app) => {
    command
      .argument('<name>', 'the agent')
      .option('--request <id>', 'only if this request, from ls --json, is still the open one')
      .option(...JSON_FLAG)
      .action(async (name: string, options: JsonOption & { request?: string }) => {
        const answered = await answerAgent(app.ctx, { ...options, name, answer: verb });
        answer(app, options, answered, () => [
          visible(`${answered.name} asked: ${answered.request.summary}`),
          `${past}.`,
        ]);
      });
    examples(command, `muster ${verb} sarah`);
  };
}
