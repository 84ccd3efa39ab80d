import { Option } from 'commander';
import { EXIT_CODES, MusterError } from '../base/error.ts';
import { readDecisions, runAuto } from '../fleet/messages/auto-approve.ts';
import { turnAutoOff, turnAutoOn } from '../fleet/messages/background-auto.ts';
import type { AuditEntry } from '../state/audit.ts';
import { oneLine } from '../ui/escape.ts';
import type { Colours } from '../ui/terminal.ts';
import { HERE, namesOrHereOrAll } from './agent-argument.ts';
import { type App, answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

type Options = Flags<typeof runAuto> & { log?: boolean; background?: boolean; off?: boolean };

const COLOURS = { approved: 'green', denied: 'red', left: 'yellow', failed: 'red' } as const;

function render({ at, agent, decision, summary, reason }: AuditEntry, colours: Colours): string {
  return `${colours.dim(at)}  ${colours[COLOURS[decision]](decision.padEnd(8))}  ${oneLine(`${agent}: ${summary.slice(0, 400)}`)}  ${colours.dim(oneLine(`(${reason})`))}`;
}

async function switchBackground(app: App, names: string[], options: Options): Promise<void> {
  if (names.length > 0) {
    throw new MusterError('usage', '--background and --off are for a whole repository, and take no names.', {
      hint: 'leave the names out',
    });
  }
  if (options.off) {
    return answer(app, options, await turnAutoOff(app.ctx, options), (settings) =>
      settings.length > 0
        ? settings.map(({ repository }) => oneLine(`auto is off for ${repository}.`))
        : ['auto was not on.'],
    );
  }
  answer(app, options, await turnAutoOn(app.ctx, options), ({ repository, strict }) => [
    oneLine(`auto${strict ? ' --strict' : ''} is on for the agents of ${repository}, present and future.`),
    'See its decisions with: muster auto --log. Turn it off with: muster auto --off',
  ]);
}

export const define: Define = (command, app) => {
  command
    .description(
      'Approve folder trust and tool requests, except what your approvals: rules or the defaults deny or keep for you. Rules are not a sandbox.',
    )
    .argument('[names...]', `the agents (${HERE}, else all and those started later)`)
    .option('--strict', 'approve only what a rule allows')
    .option('-a, --all', 'the agents of all repositories')
    .option('--once', 'answer what is open now, and return')
    .option('--log', 'print past decisions instead')
    .addOption(
      new Option('--background', 'keep answering for this repository, with no command open').conflicts([
        'all',
        'once',
        'log',
        'off',
      ]),
    )
    .addOption(new Option('--off', 'end --background').conflicts(['strict', 'once', 'log']))
    .option(...JSON_FLAG)
    .action(async (names: string[], options: Options) => {
      if (options.background || options.off) return switchBackground(app, names, options);
      const { ctx, terminal } = app;
      const input = { ...options, names: options.all ? names : await namesOrHereOrAll(app, names) };
      const line = (entry: AuditEntry) => render(entry, terminal.colours);
      if (options.log) {
        return answer(app, options, await readDecisions(ctx, input), (entries) =>
          entries.length > 0 ? entries.map(line) : ['No decisions yet.'],
        );
      }
      if (!options.once)
        terminal.note(
          `Answering requests${options.strict ? ' that a rule allows or denies' : ''}. Ctrl+C stops.`,
        );
      const decisions = new Set<AuditEntry['decision']>();
      await runAuto(ctx, input, {
        onDecision(entry) {
          decisions.add(entry.decision);
          if (options.json) terminal.json(entry, 0);
          else terminal.print([line(entry)]);
        },
        alert: terminal.alert,
      });
      if (decisions.size === 0) terminal.note('Nothing to answer.');
      if (decisions.has('failed')) app.exitCode = EXIT_CODES.failed;
    });
  examples(command, 'muster auto', 'muster auto --background --strict', 'muster auto --log');
};
