import { MusterError } from '../base/error.ts';
import { readText } from '../base/read-text.ts';
import { listed } from '../base/text/words.ts';
import { checkKey, KEY_NAMES, KEY_VARIABLES, type KeyName, keyFile, storeKey } from '../coder/base/keys.ts';
import { oneLine } from '../ui/escape.ts';
import { askSecret } from '../ui/secret.ts';
import { type App, answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

/** Finds the provider that the arguments name. No error repeats what was typed, because that may be the key. */
function providerIn([typed = '', ...rest]: string[]): KeyName {
  if (rest.length > 0) {
    throw new MusterError(
      'usage',
      "A key can't be an argument: other users and your shell's history would see it.",
      {
        hint: 'run "muster key PROVIDER" and paste it, or pipe it in',
      },
    );
  }
  const provider = KEY_NAMES.find((name) => name === typed.toLowerCase().replace('-', '_'));
  if (provider) return provider;
  throw new MusterError('usage', 'That is not a provider.', {
    hint: `the providers are ${listed(KEY_NAMES)}`,
  });
}

async function readKey({ terminal }: App, provider: KeyName): Promise<string> {
  const { stdin } = terminal.streams;
  const given = await (stdin.isTTY
    ? askSecret(terminal, `Key for ${provider} (hidden): `)
    : readText(stdin, 'The key'));
  const key = checkKey(given, 'The key');
  if (key) return key;
  throw new MusterError('usage', 'No key was given. Nothing was changed.', {
    hint: `paste it at the prompt, or pipe it in: muster key ${provider} < FILE`,
  });
}

export const define: Define = (command, app) => {
  command
    .description(
      'Store an API key in a file that only you can read. It is read from a hidden prompt, or from standard input.',
    )
    .argument('<provider>', KEY_NAMES.join(', '))
    .allowExcessArguments()
    .option('--remove', 'forget the stored key')
    .option(...JSON_FLAG)
    .action(async (_: string, options: JsonOption & { remove?: boolean }) => {
      const { env, paths, warn } = app.ctx;
      const provider = providerIn(command.args);
      const key = options.remove ? undefined : await readKey(app, provider);
      const hadKey = await storeKey(paths, provider, key);
      const variable = KEY_VARIABLES[provider];
      if (env[variable]?.trim() && env[variable] !== key)
        warn(`${variable} is set, and is the key that will be used.`);
      const result = { provider, stored: key !== undefined, hadKey, file: keyFile(paths) };
      answer(app, options, result, ({ stored, file }) => {
        if (stored) return [oneLine(`Stored the key for ${provider} in ${file}.`)];
        return [hadKey ? `Removed the key for ${provider}.` : `No key was stored for ${provider}.`];
      });
    });
  examples(
    command,
    'muster key anthropic',
    'pass show openai | muster key openai',
    'muster key openai --remove',
  );
};
