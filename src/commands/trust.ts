import { Option } from 'commander';
import { type Revoked, revokeTrust, type Trust, trustProject } from '../fleet/setup/trust.ts';
import { unmistakable } from '../ui/escape.ts';
import { renderSettings } from '../ui/trust.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

type Options = Flags<typeof trustProject> & { revoke?: boolean };

function render({ file, trusted, granted, settings }: Trust, wasAsked: boolean): string[] {
  const name = unmistakable(file);
  if (settings.length === 0) return ['This project has no settings that need trust.'];
  if (granted) return [...(wasAsked ? [] : renderSettings(settings)), `Trusted ${name}`];
  return [...renderSettings(settings), `${name} is ${trusted ? 'already trusted' : 'not trusted'}.`];
}

function renderRevoked({ repository, revoked }: Revoked): string[] {
  const name = unmistakable(repository);
  return [
    revoked ? `${name} is no longer trusted. Running agents go on.` : `Nothing was trusted in ${name}.`,
  ];
}

export const define: Define = (command, app) => {
  command
    .description(
      "Show this project's commands, programs and env, and allow muster to use them until they change. In a terminal it asks first.",
    )
    .option('--config <path>', 'trust this file, for prompt --config')
    .option('-y, --yes', "don't ask")
    .option('--dry-run', 'show the settings and whether they are trusted, and change nothing')
    .addOption(
      new Option('--revoke', 'take back all trust in this repository').conflicts(['config', 'dryRun']),
    )
    .option(...JSON_FLAG)
    .action(async (options: Options) => {
      if (options.revoke) return answer(app, options, await revokeTrust(app.ctx), renderRevoked);
      const wasAsked = app.ctx.askTrust !== undefined && !options.yes;
      answer(app, options, await trustProject(app.ctx, options), (trust) => render(trust, wasAsked));
    });
  examples(command, 'muster trust', 'muster trust --dry-run', 'muster trust --revoke');
};
