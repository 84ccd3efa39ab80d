export type Env = Readonly<Record<string, string | undefined>>;

export type Argv = readonly [string, ...string[]];

export type Invocation = { argv: Argv; cwd: string; env: Env };

/** Turns a command into one that runs the same inside a sandbox. */
export type Confine = (invocation: Invocation) => Invocation;

/** Where a process runs, and with what environment. With `confine`, it runs in a sandbox. */
export type Place = { readonly cwd: string; readonly env: Env; readonly confine?: Confine | undefined };

/** Returns what must be started for `argv` to run in `place`. */
export function invocationAt({ cwd, env, confine }: Place, argv: Argv): Invocation {
  return confine ? confine({ argv, cwd, env }) : { argv, cwd, env };
}

export function omitEnv(env: Env, isOmitted: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOmitted(name)));
}
