/** What every detector is given, and what it gives back. */
import fs from 'node:fs';
import path from 'node:path';
import { parse, TomlError } from 'smol-toml';
import type * as z from 'zod';
import { ignoring } from '../../base/error.ts';
import { parseJson, readIfExists } from '../../base/files.ts';

/** How to work with one package manager's part of a project. No command holds text of the project's unquoted. */
export type Toolchain = {
  /** The package manager's program. */
  program: string;
  setup: string[];
  /** Runs the tests. */
  check?: string | undefined;
  /** The next best check, for a project that has no tests in any language. */
  fallbackCheck?: string | undefined;
  dev?: DevServer | undefined;
};

/** `source` is what the command was guessed from, and `ports` names the further ports that it uses. */
export type DevServer = { command: string; source: string; ports?: string[] };

export type Folder = ReturnType<typeof openFolder>;

/** `tracked` lists the files below `dir` that a new worktree gets. */
export function openFolder(dir: string, tracked: readonly string[]) {
  const read = (name: string) =>
    ignoring(['EISDIR', 'EACCES', 'ENOTDIR'], () => readIfExists(path.join(dir, name)))?.trimStart();
  return {
    read,
    has: (name: string) => fs.existsSync(path.join(dir, name)),
    /** An install can be held to a lock file only if git tracks it. */
    tracks: (name: string) => tracked.includes(name),
    matching: (pattern: RegExp) => tracked.filter((file) => pattern.test(file)),
    tracksAny: (pattern: RegExp) => tracked.some((file) => pattern.test(file)),
    json: <T>(name: string, schema: z.ZodType<T>) => parseJson(schema, read(name)),
    toml<T>(name: string, schema: z.ZodType<T>): T | undefined {
      const text = read(name);
      try {
        return text === undefined ? undefined : schema.safeParse(parse(text)).data;
      } catch (error) {
        if (error instanceof TomlError) return undefined;
        throw error;
      }
    },
  };
}

/** Joins the parts of a command, leaving out those that don't apply. */
export const words = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' ');
