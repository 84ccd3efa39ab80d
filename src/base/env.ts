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
export type Place = {
  readonly cwd: string;
  readonly env: Env;
  readonly confine?: Confine | undefined;
  readonly privateGit?: PrivateGit | undefined;
  /** In a sandbox, a command that has no time limit of its own is ended after this long, and fails. */
  readonly limitMs?: number | undefined;
};

/** The git folder that a sandbox has in place of the repository's. sandbox/git/ implements it. */
export type PrivateGit = {
  /** The worktree's admin folder in the repository. Inside, this path leads to the private one. */
  realAdminDir: string;
  /** A folder for the files that muster hands to git. The sandbox can write there while that git runs. */
  scratchDir: string;
  /** Where to ask git, outside, about the repository's own refs, objects and settings. */
  repository: Place;
  /** Brings the private folder and the repository up to date with each other. */
  exchange(): Promise<void>;
  /** The sandbox for muster's own git commands, in which `scratchDir` and `folder` are writable too. */
  confine(folder?: string): Confine;
  /** Returns where a path, as git inside knows it, is on disk. */
  locate(file: string): string;
};

/** Returns what must be started for `argv` to run in `place`. */
export function invocationAt({ cwd, env, confine }: Place, argv: Argv, manner: Manner = {}): Invocation {
  return confine ? confine({ argv, cwd, env, ...manner }) : { argv, cwd, env };
}

export function omitEnv(env: Env, isOmitted: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOmitted(name)));
}
