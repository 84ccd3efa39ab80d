/** Says how the service is, for `muster service`, `doctor` and `ls`. Nothing here starts it. */
import type { Paths } from '../../state/paths.ts';
import { exchange, isLate } from './client.ts';
import { awaitService, findService, type Presence } from './presence.ts';

export type ServiceProblem = {
  message: string;
  /** The repository that it concerns. Without one, it concerns them all. */
  gitDir?: string | undefined;
};

export type ServiceStatus = {
  running: boolean;
  pid: number | null;
  /** False for a service that is running but hung, or that has no socket. */
  answering: boolean;
  version: string | null;
  startedAt: string | null;
  problems: string[];
  log: string;
};

/** Resolves to undefined if the service doesn't answer. */
export async function askProblems(service: Presence): Promise<ServiceProblem[] | undefined> {
  return (await exchange<{ problems: ServiceProblem[] }>(service, { name: 'status' }))?.problems;
}

/** What is going wrong in the service for one repository, or for any. This never waits for a hung service. */
export async function serviceProblems(paths: Paths, gitDir: string | undefined): Promise<string[]> {
  const service = findService(paths);
  const problems = (service && !isLate(service) && (await askProblems(service))) || [];
  return problems
    .filter((each) => !gitDir || (each.gitDir ?? gitDir) === gitDir)
    .map(({ message }) => message);
}

export async function serviceStatus(paths: Paths): Promise<ServiceStatus> {
  const found = await awaitService(paths);
  const problems = found && (await askProblems(found));
  // One that gave no answer may have been ending.
  const service = problems ? found : findService(paths);
  return {
    running: service !== undefined,
    pid: service?.pid ?? null,
    answering: problems !== undefined,
    version: service?.card?.build.version ?? null,
    startedAt: service?.card?.startedAt ?? null,
    problems: problems?.map(({ message }) => message) ?? [],
    log: paths.serviceLog,
  };
}
