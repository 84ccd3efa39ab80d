import type { Answer } from '../agents/adapter.ts';
import { MusterError } from '../base/error.ts';
import { meansAll } from '../fleet/agent/find.ts';
import { type Answered, answerAgent, answerAgents, approveTrust } from '../fleet/messages/approve-deny.ts';
import { visible } from '../ui/escape.ts';
import { HERE, namesOrHere } from './agent-argument.ts';
import {
  answer,
  type Define,
  examples,
  JSON_FLAG,
  type JsonOption,
  problemsOf,
  reportProblems,
} from './app.ts';

type Options = JsonOption & { request?: string; trust?: boolean };

/** Defines `approve` or `deny`. `past` is the verb's past tense, for the confirmation. */
export function defineAnswer(verb: Answer, past: string): Define {
  const render = ({ name, request }: Answered) =>
    request ? [visible(`${name} asked: ${request.summary}`), `${past}.`] : [];

  return (command, app) => {
    command
      .argument('[names...]', `the agents, or "all" for all that wait for a yes or no (${HERE})`)
      .option('--request <id>', 'only if this request, from ls --json, is still the open one');
    if (verb === 'approve')
      command.option(
        '--trust',
        'only requests to trust their own worktrees, waiting for agents that are starting (default: of all)',
      );
    command.option(...JSON_FLAG).action(async (typed: string[], options: Options) => {
      const { request, trust } = options;
      const names = trust ? typed : await namesOrHere(app, typed);
      const [name, other] = names;
      if (name !== undefined && other === undefined && !trust && !meansAll(names))
        return answer(app, options, await answerAgent(app.ctx, { name, request, answer: verb }), render);
      if (request !== undefined)
        throw new MusterError('usage', '--request goes with one name, and nothing else.');
      const results = await (trust
        ? approveTrust(app.ctx, { names })
        : answerAgents(app.ctx, { names, answer: verb }));
      answer(app, options, results, () =>
        results.length > 0
          ? results.flatMap(render)
          : [`No agent is waiting for ${trust ? 'trust' : 'a yes or no'}.`],
      );
      reportProblems(app, problemsOf(results));
    });
    const more = verb === 'approve' ? ['muster approve --trust    # after starting several'] : [];
    examples(command, `muster ${verb} sarah john`, ...more);
  };
}
