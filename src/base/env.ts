export type Env = Readonly<Record<string, string | undefined>>;

export type Argv = readonly [string, ...string[]];

export type Invocation = {
  argv: Argv;
  cwd: string;
  env: Env;
  /** In a sandbox, the command keeps its terminal. Otherwise it can't open /dev/tty. */
  sharesTerminal?: boolean | undefined;
  /** In a sandbox, what the command starts may outlive it. Otherwise that ends with it. */
  leavesChildren?: boolean | undefined;
};

type Manner = Pick<Invocation, 'sharesTerminal' | 'leavesChildren'>;

/** Turns a command into one that runs the same inside a sandbox. */
export type Confine = (invocation: Invocation) => Invocation;

/** Where a process runs, and with what environment. With `confine`, it runs in a sandbox. */
export type Place = { readonly cwd: string; readonly env: Env; readonly confine?: Confine | undefined };

/** Returns what must be started for `argv` to run in `place`. */
export function invocationAt({ cwd, env, confine }: Place, argv: Argv, manner: Manner = {}): Invocation {
  return confine ? confine({ argv, cwd, env, ...manner }) : { argv, cwd, env };
}

export function omitEnv(env: Env, isOmitted: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOmitted(name)));
}
