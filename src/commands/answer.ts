import { listed } from '../base/text/words.ts';
import { answerQuestion, readQuestion } from '../fleet/messages/answer-question.ts';
import { howToAnswer } from '../fleet/messages/input-channel.ts';
import type { RequestJson } from '../fleet/status/agent-json.ts';
import { oneLine, visible } from '../ui/escape.ts';
import { renderChoices } from '../ui/question.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

const renderRequest = (name: string, request: RequestJson) => [
  visible(`${name} asks: ${request.summary}`),
  ...renderChoices(request),
  `Answer with: ${howToAnswer(name, request)}`,
];

export const define: Define = (command, app) => {
  command
    .description("Answer an agent's question with one of its choices. With no choice, print the question.")
    .argument(...NAME_ARGUMENT)
    .argument('[choices...]', 'a number or a label; several where the question allows it')
    .option('--request <id>', 'only if this request, from ls --json, is still the open one')
    .option(...JSON_FLAG)
    .action(
      async (typed: string | undefined, choices: string[], options: JsonOption & { request?: string }) => {
        const name = await nameOrHere(app, typed);
        if (choices.length === 0) {
          const question = await readQuestion(app.ctx, name);
          return answer(app, options, question, () => renderRequest(question.name, question.request));
        }
        const answered = await answerQuestion(app.ctx, { name, choices, request: options.request });
        answer(app, options, answered, ({ request, chosen, next }) => [
          visible(`${answered.name} asked: ${request.summary}`),
          oneLine(`Answered: ${listed(chosen)}`),
          ...(next ? ['', ...renderRequest(answered.name, next)] : []),
        ]);
      },
    );
  examples(
    command,
    'muster answer sarah      # read the question',
    'muster answer sarah 2',
    'muster answer sarah postgres',
  );
};
