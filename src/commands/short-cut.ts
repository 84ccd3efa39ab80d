/**
 * Has the service run a command, and prints what that printed. A listing is then little slower than Node's start, for
 * as long as this file imports no package and no use case. `short-cut-requests.ts` is the other end.
 */
import type { Env } from '../base/env.ts';
import { EXIT_CODES, errorCode, ignoring } from '../base/error.ts';
import { listIfExists, readIfExists } from '../base/files.ts';
import { askService } from '../fleet/service/client.ts';
import { resolvePaths } from '../state/paths.ts';
import type { Printed, PrintRequest } from './short-cut-requests.ts';

/** Whether it is plain, without checking the state, that there is no agent. */
export function hasNoAgents(env: Env): boolean {
  try {
    const paths = resolvePaths(env);
    const state = readIfExists(paths.state);
    return (
      (state === undefined ? listIfExists(paths.agents) : Object.keys(JSON.parse(state).agents)).length === 0
    );
  } catch {
    // The ordinary way reports what is wrong.
    return false;
  }
}

/** Returns false, having printed nothing, if the service gave no answer. */
export async function printFromService(
  name: string,
  options: object,
  nodeProcess: NodeJS.Process,
): Promise<boolean> {
  const cwd = ignoring(['ENOENT'], () => nodeProcess.cwd());
  if (cwd === undefined) return false;
  const { env, stdout, stderr } = nodeProcess;
  const { TERM, COLUMNS, FORCE_COLOR, NO_COLOR } = env;
  const request: PrintRequest = {
    cwd,
    options,
    env: { TERM, COLUMNS, FORCE_COLOR, NO_COLOR },
    stdout: { isTTY: stdout.isTTY, columns: stdout.columns },
    stderr: { isTTY: stderr.isTTY, columns: stderr.columns },
  };
  const printed = await askService<Printed>({ paths: resolvePaths(env), env }, name, request).catch(
    () => undefined,
  );
  if (!printed) return false;
  stderr.on('error', () => {});
  stdout.on('error', (error) => {
    if (errorCode(error) !== 'EPIPE') nodeProcess.exit(EXIT_CODES.failed);
  });
  for (const [stream, text] of printed) nodeProcess[stream].write(text);
  return true;
}
