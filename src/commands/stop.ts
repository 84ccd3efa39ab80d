import { stopAgents } from '../fleet/session/stop.ts';
import { HERE, namesOrHere } from './agent-argument.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption, reportProblems } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument('[names...]', `the agents, or "all" (${HERE})`)
    .option(...JSON_FLAG)
    .action(async (names: string[], options: JsonOption) => {
      const results = await stopAgents(app.ctx, { names: await namesOrHere(app, names) });
      answer(app, options, results, () =>
        results.length > 0
          ? results.flatMap(({ name, problem }) => (problem ? [] : `Stopped ${name}. Its work is kept.`))
          : ['No agents to stop.'],
      );
      reportProblems(
        app,
        results.map(
          ({ name, problem }) =>
            problem && { ...problem, message: `${name} was not stopped. ${problem.message}` },
        ),
      );
    });
  examples(command, 'muster stop sarah');
};
