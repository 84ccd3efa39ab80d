import { type Published, publish } from '../fleet/pr/publish.ts';
import { oneLine } from '../ui/escape.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems } from './app.ts';
import { addIncludeOption } from './check-options.ts';
import { EDIT_FLAG, type EditOption, messageEditor } from './edit-message.ts';

function render({ name, remote, branch, into, outcome, url }: Published): string[] {
  const next = {
    opened: `Opened a pull request into ${into}: ${url}`,
    found: `Its pull request into ${into} is already open: ${url}`,
    pushed: url ? `To open a pull request: ${url}` : 'No pull request was opened.',
  }[outcome];
  return [oneLine(`Pushed ${name}'s work to ${branch} on ${remote}`), oneLine(next)];
}

export const define: Define = (command, app) => {
  addIncludeOption(command)
    .description(
      "Commit an agent's pending work, push its branch, and open a pull request through gh. Without gh, print the address at which to open one.",
    )
    .argument(...NAME_ARGUMENT)
    .option('-m, --message <text>', 'for the commit of pending work (default: from the task)')
    .option(...EDIT_FLAG)
    .option('--title <text>', "the pull request's title (default: the message's first line)")
    .option('--body <text>', 'its description (default: the prompt)')
    .option('--into <branch>', "the branch to merge into (default: the agent's base branch)")
    .option('--draft', 'open it as a draft')
    .option(...JSON_FLAG)
    .action(async (typed: string | undefined, options: Flags<typeof publish> & EditOption) => {
      const name = await nameOrHere(app, typed);
      const published = await publish(app.ctx, { ...options, name }, messageEditor(app.ctx, options));
      answer(app, options, published, render);
      reportProblems(app, [published.problem]);
    });
  examples(command, 'muster pr sarah --draft');
};
