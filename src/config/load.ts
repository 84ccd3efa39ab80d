/**
 * This folder parses the files that users write: the config and task files. This file reads the user's config and a
 * project's, and lays one over the other.
 */

import fs from 'node:fs';
import path from 'node:path';
import type * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { readTextFile } from '../base/read-text.ts';
import { nearest } from '../base/text/words.ts';
import { isMapping, knownSpelling } from './fields.ts';
import { PROJECT_KEYS, projectSchema, type Settings, USER_KEYS, userSchema } from './schema.ts';

export const DEFAULTS = {
  portRange: { from: 3000, to: 4000 },
  agents: {},
  branchName: '{name}-{project}-{hash}-{timestamp}',
  keepDays: 30,
  checkTimeout: 10 * 60_000,
};

export type Config = Settings & { [Key in keyof typeof DEFAULTS]: NonNullable<Settings[Key]> };

type ConfigSource = {
  userFile: string;
  /** The user's checkout, never an agent's worktree. Leave it out to read the user's own file alone. */
  checkout?: string | undefined;
  /** A file to read in place of the checkout's own. It must exist. */
  file?: string | undefined;
  warn(message: string): void;
};

export function findProjectFile(checkout: string): string | undefined {
  return ['muster.yaml', 'uzi.yaml']
    .map((name) => path.join(checkout, name))
    .find((file) => fs.existsSync(file));
}

async function readSettings<T>(
  file: string,
  schema: z.ZodType<T>,
  { userFile, warn }: ConfigSource,
): Promise<T> {
  const [{ readYaml }, text] = await Promise.all([import('./yaml.ts'), readTextFile(file)]);
  const { value, parse } = readYaml(file, text);
  if (!isMapping(value)) return parse(schema);
  const known = Object.keys({ ...PROJECT_KEYS, ...USER_KEYS });
  const entries = Object.entries(value).filter(([typed]) => {
    const key = knownSpelling(typed, known);
    if (key && key in USER_KEYS && file !== userFile) {
      throw new MusterError('usage', `${file}: ${typed} can't be set by a repository.`, {
        hint: `move it to ${userFile}`,
      });
    }
    if (key && key !== typed) warn(`${file}: read ${typed} as ${key}.`);
    // Uzi passes over keys that it doesn't know, so its users' files may have some.
    const isForeign = path.basename(file) === 'uzi.yaml' && !key && !nearest(typed, known);
    if (isForeign) warn(`${file}: ${typed} is not a known key, and is ignored.`);
    return !isForeign;
  });
  return parse(schema, Object.fromEntries(entries));
}

/** The two files' settings, kept apart, since only the project's need the user's trust. */
export type Layers = { user: Settings; project: Settings };

export async function readLayers(source: ConfigSource): Promise<Layers> {
  const { userFile, checkout, file } = source;
  const projectFile = file ?? (checkout && findProjectFile(checkout));
  const user: Settings = fs.existsSync(userFile) ? await readSettings(userFile, userSchema, source) : {};
  const project: Settings = projectFile ? await readSettings(projectFile, projectSchema, source) : {};
  return { user, project };
}

/** The project's settings override the user's, which override the defaults. */
export function mergeLayers({ user, project }: Layers): Config {
  const agents = { ...user.agents, ...project.agents };
  // A project can turn the sandbox on, unless the user has turned it off.
  const sandbox = (user.sandbox ?? project.sandbox) && { sandbox: { ...project.sandbox, ...user.sandbox } };
  return { ...DEFAULTS, ...user, ...project, agents, ...sandbox };
}

/** Reads the config without regard to trust. A use case must read a project's settings through `fleet/project.ts`. */
export async function loadConfig(source: ConfigSource): Promise<Config> {
  return mergeLayers(await readLayers(source));
}
