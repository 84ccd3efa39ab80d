/** A conversation's model, profile, autonomy and mode, and how they are chosen. */
import { MusterError } from '../base/error.ts';
import { listed, nearest } from '../base/text/words.ts';
import type { Autonomy, Mode, Profile } from '../config/coder.ts';
import { chooseModel } from './models/choose.ts';
import { parseModelId } from './models/providers.ts';
import type { CoderRuntime } from './runtime.ts';
import { mayChange, type Tool } from './tools/tool.ts';

/** `model` is empty until there is one to use. */
export type Settings = { model: string; profile: string; autonomy: Autonomy; mode: Mode };

export type Choices = { [Key in keyof Settings]?: Settings[Key] | undefined };

const BUILT_IN: Record<string, Profile> = {
  default: {},
  lead: { team: true },
  read: {
    tools: [
      'read_file',
      'list_dir',
      'find_files',
      'search',
      'code_graph',
      'web_search',
      'web_fetch',
      'skill',
      'spawn_agent',
    ],
  },
};

export const profilesOf = ({ config }: CoderRuntime): Record<string, Profile> => ({
  ...BUILT_IN,
  ...config.profiles,
});

/** The profiles to offer in a menu. One that leads workers is left out where no team can be started. */
export const usableProfiles = (runtime: CoderRuntime) =>
  Object.entries(profilesOf(runtime)).filter(([, { team }]) => !team || runtime.team);

export function findProfile(runtime: CoderRuntime, name: string): Profile {
  const profiles = new Map(Object.entries(profilesOf(runtime)));
  const profile = profiles.get(name);
  if (profile) return profile;
  const match = nearest(name, profiles.keys());
  throw new MusterError('usage', `There is no profile ${name}.`, {
    hint: match ? `did you mean ${match}?` : `the profiles are ${listed([...profiles.keys()])}`,
  });
}

/**
 * Takes each setting from the first of these that has it: what is chosen now, a newly chosen profile, what the
 * conversation had, the conversation's existing profile, and config.
 */
export async function resolveSettings(
  runtime: CoderRuntime,
  chosen: Choices,
  had: Choices,
  mayLackModel = false,
): Promise<Settings> {
  const name = chosen.profile ?? had.profile ?? 'default';
  const profile = findProfile(runtime, name);
  const first = chosen.profile === undefined ? had : profile;
  const second = chosen.profile === undefined ? profile : had;
  if (chosen.profile !== undefined && profile.team && !runtime.team)
    throw new MusterError('usage', `The profile ${name} leads workers, which it can't do here.`, {
      hint: "use it in a git repository, and not in an agent's worktree",
    });
  const wanted = chosen.model ?? (first.model || second.model || runtime.config.model);
  const model = await chooseModel(runtime, wanted).catch((error) => {
    if (!mayLackModel) throw error;
    if (wanted === undefined) return '';
    const { provider, name } = parseModelId(wanted);
    return `${provider}/${name}`;
  });
  return {
    profile: name,
    model,
    mode: chosen.mode ?? had.mode ?? 'build',
    autonomy: chosen.autonomy ?? first.autonomy ?? second.autonomy ?? runtime.config.autonomy ?? 'ask',
  };
}

/** Whether a tool may be used in the current mode. Plan mode withholds the tools that change anything. */
export const fitsMode = ({ mode }: Settings, { kind, fitsPlan }: Tool) =>
  mode === 'build' || !mayChange(kind) || fitsPlan === true;
