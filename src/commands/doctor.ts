import { EXIT_CODES } from '../base/error.ts';
import { type Diagnosis, diagnose } from '../fleet/doctor/doctor.ts';
import { oneLine } from '../ui/escape.ts';
import type { Colours } from '../ui/terminal.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

const LEVEL_COLOURS = { ok: 'green', fixed: 'green', note: 'yellow', problem: 'red' } as const;

function render({ level, subject, message, hint }: Diagnosis, colours: Colours): string[] {
  const line = `${colours[LEVEL_COLOURS[level]](level.padEnd(7))}  ${oneLine(`${subject}: ${message}`)}`;
  return hint ? [line, colours.dim(`         hint: ${oneLine(hint)}`)] : [line];
}

export const define: Define = (command, app) => {
  command
    .description(
      'Check git, tmux and the programs, and find records, sessions, worktrees, branches and ports that disagree.',
    )
    .option('--fix', "repair what is muster's own")
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof diagnose>) => {
      const diagnoses = await diagnose(app.ctx, options);
      answer(app, options, diagnoses, () =>
        diagnoses.flatMap((diagnosis) => render(diagnosis, app.terminal.colours)),
      );
      if (diagnoses.some(({ level }) => level === 'problem')) app.exitCode = EXIT_CODES.failed;
    });
  examples(command, 'muster doctor --fix');
};
