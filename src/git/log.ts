import type { Place } from '../base/env.ts';

export type LogEntry = { id: string; subject: string };

/**
 * simple-git refuses environment variables that affect git, to protect programs that take them from strangers. Here
 * the variables are the user's own, and every other git call gets them, so all of them are allowed.
 */
async function client({ cwd, env }: Place) {
  const { simpleGit } = await import('simple-git');
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  );
  return simpleGit({
    baseDir: cwd,
    allowEnvironment: variables.map(([name]) => name),
    allowConfig: variables.filter(([name]) => /^GIT_CONFIG_KEY_\d+$/.test(name)).map(([, key]) => key),
    unsafe: { allowUnsafeConfigEnvCount: true },
  }).env(Object.fromEntries(variables));
}

/** The commits after `from`, up to `to`, oldest first. */
export async function readLog(at: Place, from: string, to: string): Promise<LogEntry[]> {
  const options = {
    from,
    to,
    symmetric: false,
    format: { id: '%H', subject: '%s' },
    '--no-show-signature': null,
    '--encoding': 'UTF-8',
  };
  const log = await (await client(at)).log<LogEntry>(options);
  return log.all.map(({ id, subject }) => ({ id, subject })).reverse();
}
