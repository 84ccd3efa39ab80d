import { formatDuration } from '../base/text/duration.ts';
import { listed } from '../base/text/words.ts';
import { type Initialised, initProject, isInitialised } from '../fleet/setup/init.ts';
import { type Verified, verifyProject } from '../fleet/setup/verify.ts';
import { shortId } from '../git/refs.ts';
import { visible } from '../ui/escape.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption, reportProblems } from './app.ts';

const rows = (label: string, values: string[] = []) => values.map((value) => `  ${label.padEnd(7)} ${value}`);

function renderWritten(written: Initialised): string[] {
  const { file, devCommand, proposedFrom, carriedOver, proposed = {}, untrusted } = written;
  const { copy, setup, check } = proposed;
  const lines = [`Wrote ${file}`, ...rows('copy', copy), ...rows('setup', setup), ...rows('check', check)];
  if (carriedOver.length > 0)
    lines.push(`Carried over ${listed(carriedOver)} from uzi.yaml, which muster no longer reads.`);
  if (proposedFrom) lines.push(`Check this devCommand, proposed from ${proposedFrom}:`, `  ${devCommand}`);
  if (!devCommand) lines.push('Found no dev server. Set devCommand to give each agent one.');
  if (!check && !carriedOver.includes('check'))
    lines.push('Found no tests. Set check to what work must pass before it lands.');
  if (untrusted) lines.push(`Not yet trusted: ${listed(untrusted)}. To read and allow: muster trust`);
  return lines.map(visible);
}

function renderVerified({ commit, passed, copied, setup, checks }: Verified): string[] {
  const ran = checks.flatMap(({ passed, command, durationMs }) =>
    rows(passed ? 'passed' : 'failed', [`${command} (${formatDuration(durationMs)})`]),
  );
  const lines = [
    `In a fresh worktree of ${shortId(commit)}:`,
    ...rows('copied', copied),
    ...rows('ran', setup),
    ...ran,
  ];
  if (passed) lines.push(checks.length > 0 ? 'The settings work.' : 'No check is set, so none was run.');
  return lines.map(visible);
}

export const define: Define = (command, app) => {
  command
    .description(
      "Write a commented muster.yaml, with the settings of uzi.yaml, and copy, setup, check and devCommand as the project's files suggest. An existing file is never overwritten.",
    )
    .option('--verify', 'then try copy, setup and check in a fresh worktree; also for an existing file')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { verify?: boolean }) => {
      if (!options.verify) {
        const written = await initProject(app.ctx);
        const next = written.proposed ? ['To try that in a fresh worktree: muster init --verify'] : [];
        return answer(app, options, written, () => [...renderWritten(written), ...next]);
      }
      const written = (await isInitialised(app.ctx)) ? undefined : await initProject(app.ctx);
      if (written && !options.json) app.terminal.print(renderWritten(written));
      const verified = await verifyProject(app.ctx);
      answer(app, options, { ...written, verified }, () => renderVerified(verified));
      reportProblems(app, [verified.problem]);
    });
  examples(command, 'muster init', 'muster init --verify');
};
