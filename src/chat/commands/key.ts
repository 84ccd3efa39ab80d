/** The /key command. No message here repeats what was typed, since any of it may be the key. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import {
  checkKey,
  findKey,
  KEY_NAMES,
  KEY_VARIABLES,
  type KeyName,
  storeKey,
} from '../../coder/base/keys.ts';
import { endpointOf, lacksKey, parseModelId } from '../../coder/models/providers.ts';
import type { OpenConversation } from '../../conversation/open.ts';
import type { Invocation, SlashCommand } from './command.ts';

const USES: Partial<Record<KeyName, string>> = {
  ollama: 'a local server needs none',
  deepseek_search: 'for web search only',
};

export const asKeyName = (typed: string) => typed.toLowerCase().replace('-', '_');

export function hasModel({ runtime, coder }: OpenConversation): boolean {
  const { model } = coder.settings;
  return model !== '' && !lacksKey(endpointOf(runtime, parseModelId(model).provider));
}

/** Stores a key, asking for it unless it is given. Returns false if the user leaves the question. */
export async function takeKey({ ctx, screen }: Invocation, provider: KeyName, given = ''): Promise<boolean> {
  const typed = given || (await screen.ask(`Paste your key for ${provider}`, { isSecret: true }));
  if (typed === undefined) return false;
  const key = checkKey(typed, 'The key');
  if (!key) throw new MusterError('usage', 'No key was given, so nothing was changed.');
  await storeKey(ctx.paths, provider, key);
  const variable = KEY_VARIABLES[provider];
  const isOverridden = (ctx.env[variable]?.trim() || key) !== key;
  screen.say(
    `Stored the key for ${provider}, in a file that only you can read.${isOverridden ? `\n${variable} is set, and is the key that will be used.` : ''}`,
  );
  return true;
}

async function chooseProvider(
  { conversation, screen }: Invocation,
  typed: string,
): Promise<KeyName | undefined> {
  if (typed === '') {
    const choices = KEY_NAMES.map((name) => ({
      label: name,
      detail: findKey(conversation.runtime, name) ? 'has a key' : USES[name],
      value: name,
    }));
    return screen.pick('Whose API key do you have?', choices);
  }
  const provider = KEY_NAMES.find((name) => name === asKeyName(typed));
  if (provider) return provider;
  throw new MusterError('usage', 'That is not a provider, so nothing was stored.', {
    hint: `write /key PROVIDER; the providers are ${listed(KEY_NAMES)}`,
  });
}

async function run(invocation: Invocation, argument: string): Promise<void> {
  const { conversation, screen } = invocation;
  const [name = '', ...rest] = argument.split(/\s+/);
  const hadModel = hasModel(conversation);
  const provider = await chooseProvider(invocation, name);
  if (!provider || !(await takeKey(invocation, provider, rest.join(' '))) || hadModel) return;
  await conversation.configure({});
  if (!hasModel(conversation)) return screen.say('There is still no model to use. Choose one with /model.');
  const next =
    conversation.coder.messages.at(-1)?.role === 'user' ? '/retry sends your message' : 'Type a message';
  screen.say(`The model is ${conversation.coder.settings.model}, which /model changes. ${next}.`);
}

export const KEY_COMMAND: SlashCommand = {
  name: 'key',
  args: '[provider] [key]',
  summary: "Store a provider's API key",
  run,
};
