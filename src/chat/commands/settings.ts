/** Commands that choose the model, and what it may do. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { listModels, type ModelView } from '../../coder/models/list.ts';
import {
  addressHint,
  endpointOf,
  lacksKey,
  PROVIDER_NAMES,
  type Provider,
  parseModelId,
} from '../../coder/models/providers.ts';
import { profilesOf, usableProfiles } from '../../coder/settings.ts';
import type { Autonomy, Mode, Profile } from '../../config/coder.ts';
import { formatTokens } from '../../ui/usage.ts';
import { choose, described, type Invocation, type SlashCommand } from './command.ts';
import { takeKey } from './key.ts';
import { startNew } from './sessions.ts';

const MODES: Record<Mode, string> = {
  build: 'it may change files and run commands',
  plan: 'it only reads, and answers with a plan',
};

const AUTONOMIES: Record<Autonomy, string> = {
  ask: 'it reads unasked',
  edits: 'it also edits files unasked',
  full: 'it does unasked all that no rule reserves',
};

const fromWhen = ({ conversation }: Invocation) =>
  conversation.view().status.isBusy ? ', from the next turn' : '';

async function setModel(invocation: Invocation, model: string): Promise<void> {
  const { conversation, screen } = invocation;
  const { provider } = parseModelId(model);
  if (lacksKey(endpointOf(conversation.runtime, provider)) && !(await takeKey(invocation, provider)))
    return screen.say(`There is no key for ${provider}, so the model was not changed.`);
  await conversation.configure({ model });
  screen.say(`The model is ${conversation.coder.settings.model}${fromWhen(invocation)}.`);
}

function describeModel({ status, contextTokens, prices }: ModelView): string {
  const facts = [
    status !== 'ready' && status,
    contextTokens && `${formatTokens(contextTokens)} context`,
    prices && `$${prices.input}/$${prices.output} per M`,
  ];
  return facts.filter(Boolean).join(', ');
}

async function pickModel(invocation: Invocation, provider?: Provider): Promise<void> {
  const { conversation, screen } = invocation;
  const choices = (await listModels(conversation.runtime, { all: true }))
    .filter((model) => provider === undefined || model.provider === provider)
    .sort((a, b) => Number(b.status === 'ready') - Number(a.status === 'ready'))
    .map((model) => ({ label: model.id, detail: describeModel(model), value: model.id }));
  if (provider && choices.length === 0)
    throw new MusterError('failed', `${provider} lists no model.`, {
      hint: addressHint(endpointOf(conversation.runtime, provider)),
    });
  const model = await screen.pick('Choose a model', choices, conversation.coder.settings.model);
  if (model) await setModel(invocation, model);
}

async function browseProvider(invocation: Invocation, typed: string): Promise<void> {
  const choices = PROVIDER_NAMES.map((name) => ({
    label: name,
    detail: lacksKey(endpointOf(invocation.conversation.runtime, name)) ? 'no key' : undefined,
    value: name,
  }));
  const provider = await choose(invocation.screen, typed, {
    noun: 'provider',
    title: 'Choose a provider',
    choices,
  });
  if (provider) await pickModel(invocation, provider);
}

function describeProfile({ team, model, autonomy, tools }: Profile): string {
  const facts = [
    team && 'leads workers',
    model,
    autonomy && `autonomy ${autonomy}`,
    tools ? `only ${listed(tools, 3) || 'words'}` : 'every tool',
  ];
  return facts.filter(Boolean).join(', ');
}

function chooseProfile({ conversation, screen }: Invocation, typed: string, title: string) {
  // A typed name is looked up among all profiles, so that the error for an unusable one can say why.
  const profiles =
    typed === '' ? usableProfiles(conversation.runtime) : Object.entries(profilesOf(conversation.runtime));
  const choices = profiles.map(([name, profile]) => ({
    label: name,
    detail: describeProfile(profile),
    value: name,
  }));
  return choose(screen, typed, {
    noun: 'profile',
    title,
    choices,
    current: conversation.coder.settings.profile,
  });
}

async function setProfile(invocation: Invocation, typed: string): Promise<void> {
  const profile = await chooseProfile(invocation, typed, 'Choose a profile');
  if (!profile) return;
  await invocation.conversation.configure({ profile });
  const { model, autonomy } = invocation.conversation.coder.settings;
  invocation.screen.say(
    `The profile is ${profile}${fromWhen(invocation)}: ${model || 'no model'}, autonomy ${autonomy}.`,
  );
}

async function startAgent(invocation: Invocation, typed: string): Promise<void> {
  const profile = await chooseProfile(invocation, typed, 'Start a conversation with');
  if (profile) await startNew(invocation, profile);
}

async function setMode({ conversation, screen }: Invocation, typed: string): Promise<void> {
  const other = conversation.coder.settings.mode === 'plan' ? 'build' : 'plan';
  const mode = await choose(screen, typed || other, {
    noun: 'mode',
    title: 'Mode',
    choices: described(MODES),
  });
  if (!mode) return;
  await conversation.configure({ mode });
  screen.say(`The mode is ${mode}: ${MODES[mode]}.`);
}

async function setAutonomy({ conversation, screen }: Invocation, typed: string): Promise<void> {
  const autonomy = await choose(screen, typed, {
    noun: 'autonomy',
    title: 'What may it do unasked?',
    choices: described(AUTONOMIES),
    current: conversation.coder.settings.autonomy,
  });
  if (!autonomy) return;
  await conversation.configure({ autonomy });
  screen.say(`The autonomy is ${autonomy}: ${AUTONOMIES[autonomy]}.`);
}

export const SETTING_COMMANDS: SlashCommand[] = [
  {
    name: 'model',
    args: '[provider/name]',
    summary: 'Change the model',
    run: (invocation, model) => (model ? setModel(invocation, model) : pickModel(invocation)),
  },
  { name: 'models', summary: 'List the models', run: (invocation) => pickModel(invocation) },
  { name: 'provider', args: '[name]', summary: "List one provider's models", run: browseProvider },
  { name: 'profile', args: '[name]', summary: "Change this conversation's profile", run: setProfile },
  { name: 'agent', args: '[profile]', summary: 'Start a new conversation with a profile', run: startAgent },
  { name: 'mode', args: '[plan|build]', summary: 'Switch between planning and building', run: setMode },
  { name: 'autonomy', args: '[level]', summary: 'Change what it may do unasked', run: setAutonomy },
];
