import type { Answer } from '../agents/adapter.ts';
import { answerAgent } from '../fleet/messages/approve-deny.ts';
import { visible } from '../ui/escape.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

/** Defines `approve` or `deny`. `past` is the verb's past tense, for the confirmation. */
export function defineAnswer(verb: Answer, past: string): Define {
  return (command, app) => {
    command
      .argument('<name>', 'the agent')
      .option('--request <id>', 'only if this request, from ls --json, is still the open one')
      .option(...JSON_FLAG)
      .action(async (name: string, options: Flags<typeof answerAgent>) => {
        const answered = await answerAgent(app.ctx, { ...options, name, answer: verb });
        answer(app, options, answered, () => [
          visible(`${answered.name} asked: ${answered.request.summary}`),
          `${past}.`,
        ]);
      });
    examples(command, `muster ${verb} sarah`);
  };
}
