/** Commands that choose the model, and what it may do. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/words.ts';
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
import { choose, described, type Scene, type SlashCommand } from './command.ts';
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

const fromWhen = ({ live }: Scene) => (live.view().status.isBusy ? ', from the next turn' : '');

async function setModel(scene: Scene, model: string): Promise<void> {
  const { live, screen } = scene;
  const { provider } = parseModelId(model);
  if (lacksKey(endpointOf(live.runtime, provider)) && !(await takeKey(scene, provider)))
    return screen.say(`There is no key for ${provider}, so the model was not changed.`);
  await live.configure({ model });
  screen.say(`The model is ${live.coder.settings.model}${fromWhen(scene)}.`);
}

function describeModel({ status, contextTokens, prices }: ModelView): string {
  const facts = [
    status !== 'ready' && status,
    contextTokens && `${formatTokens(contextTokens)} context`,
    prices && `$${prices.input}/$${prices.output} per M`,
  ];
  return facts.filter(Boolean).join(', ');
}

async function pickModel(scene: Scene, provider?: Provider): Promise<void> {
  const { live, screen } = scene;
  const choices = (await listModels(live.runtime, { all: true }))
    .filter((model) => provider === undefined || model.provider === provider)
    .sort((a, b) => Number(b.status === 'ready') - Number(a.status === 'ready'))
    .map((model) => ({ label: model.id, detail: describeModel(model), value: model.id }));
  if (provider && choices.length === 0)
    throw new MusterError('failed', `${provider} lists no model.`, {
      hint: addressHint(endpointOf(live.runtime, provider)),
    });
  const model = await screen.pick('Choose a model', choices, live.coder.settings.model);
  if (model) await setModel(scene, model);
}

async function browseProvider(scene: Scene, typed: string): Promise<void> {
  const choices = PROVIDER_NAMES.map((name) => ({
    label: name,
    detail: lacksKey(endpointOf(scene.live.runtime, name)) ? 'no key' : undefined,
    value: name,
  }));
  const provider = await choose(scene.screen, typed, {
    noun: 'provider',
    title: 'Choose a provider',
    choices,
  });
  if (provider) await pickModel(scene, provider);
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

function chooseProfile({ live, screen }: Scene, typed: string, title: string) {
  // One that is typed is still tried, so that the error says why it can't be used.
  const profiles = typed === '' ? usableProfiles(live.runtime) : Object.entries(profilesOf(live.runtime));
  const choices = profiles.map(([name, profile]) => ({
    label: name,
    detail: describeProfile(profile),
    value: name,
  }));
  return choose(screen, typed, { noun: 'profile', title, choices, current: live.coder.settings.profile });
}

async function setProfile(scene: Scene, typed: string): Promise<void> {
  const profile = await chooseProfile(scene, typed, 'Choose a profile');
  if (!profile) return;
  await scene.live.configure({ profile });
  const { model, autonomy } = scene.live.coder.settings;
  scene.screen.say(
    `The profile is ${profile}${fromWhen(scene)}: ${model || 'no model'}, autonomy ${autonomy}.`,
  );
}

async function startAgent(scene: Scene, typed: string): Promise<void> {
  const profile = await chooseProfile(scene, typed, 'Start a conversation with');
  if (profile) await startNew(scene, profile);
}

async function setMode({ live, screen }: Scene, typed: string): Promise<void> {
  const other = live.coder.settings.mode === 'plan' ? 'build' : 'plan';
  const mode = await choose(screen, typed || other, {
    noun: 'mode',
    title: 'Mode',
    choices: described(MODES),
  });
  if (!mode) return;
  await live.configure({ mode });
  screen.say(`The mode is ${mode}: ${MODES[mode]}.`);
}

async function setAutonomy({ live, screen }: Scene, typed: string): Promise<void> {
  const autonomy = await choose(screen, typed, {
    noun: 'autonomy',
    title: 'What may it do unasked?',
    choices: described(AUTONOMIES),
    current: live.coder.settings.autonomy,
  });
  if (!autonomy) return;
  await live.configure({ autonomy });
  screen.say(`The autonomy is ${autonomy}: ${AUTONOMIES[autonomy]}.`);
}

export const SETTING_COMMANDS: SlashCommand[] = [
  {
    name: 'model',
    args: '[provider/name]',
    summary: 'Change the model',
    run: (scene, model) => (model ? setModel(scene, model) : pickModel(scene)),
  },
  { name: 'models', summary: 'List the models', run: (scene) => pickModel(scene) },
  { name: 'provider', args: '[name]', summary: "List one provider's models", run: browseProvider },
  { name: 'profile', args: '[name]', summary: "Change this conversation's profile", run: setProfile },
  { name: 'agent', args: '[profile]', summary: 'Start a new conversation with a profile', run: startAgent },
  { name: 'mode', args: '[plan|build]', summary: 'Switch between planning and building', run: setMode },
  { name: 'autonomy', args: '[level]', summary: 'Change what it may do unasked', run: setAutonomy },
];
