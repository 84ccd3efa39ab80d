/** Shows a session to the user, from a plain terminal, from a pane or from a popup. */
import { listAncestors } from '../base/ancestors.ts';
import type { Env } from '../base/env.ts';
import { runAttached } from '../base/run.ts';
import { shellWord } from '../base/text/words.ts';
import { listPanes, type Pane } from './panes.ts';
import { tmux, tmuxArguments, tmuxPlace, tryTmux } from './tmux.ts';

/**
 * How a session is shown to a user who is already inside tmux. `switch` moves their client to it. After a `visit`,
 * detaching leads back to the caller, and not out of tmux. `popup` is a visit for a caller that has no terminal.
 */
export type Manner = 'switch' | 'visit' | 'popup';

/** The client in which the user sees the caller, or pressed the key that ran it. */
type Viewer = { session: string; canShowPopup: boolean; canHideBorder: boolean };

/** A popup has its session's environment, so those of the caller's variables that find a host are passed to it. */
const FINDS_A_HOST = ['PATH', 'SSH_AUTH_SOCK', 'KUBECONFIG'];

export const serverSocket = async (env: Env) =>
  (await tmux(env, [['display-message', '-p', '#{socket_path}']])).trim();

/** Returns undefined unless the caller is inside the server that the agents are on. */
export async function findViewer(env: Env): Promise<Viewer | undefined> {
  if (!env.TMUX) return undefined;
  const format = '#{socket_path}\t#{session_name}\t#{client_control_mode}\t#{version}';
  const target = env.TMUX_PANE ? ['-t', env.TMUX_PANE] : [];
  const { stdout } = await tryTmux(env, [['display-message', '-p', ...target, format]]);
  const [socket, session = '', controlMode, version = ''] = stdout.split('\t');
  if (!env.TMUX.startsWith(`${socket},`)) return undefined;
  // A client in control mode, such as iTerm2's, draws no popups.
  return { session, canShowPopup: controlMode === '0', canHideBorder: !version.startsWith('3.2') };
}

export const selectPane = (env: Env, { id }: Pane) =>
  tmux(env, [
    ['select-window', '-t', id],
    ['select-pane', '-t', id],
  ]);

/** A popup's program descends from no pane's. It has a terminal of its own, and gets every key, the prefix too. */
async function isInPopup(env: Env): Promise<boolean> {
  const lineage = new Set([process.pid, ...listAncestors().map(({ pid }) => pid)]);
  return !(await listPanes(env)).some(({ pid }) => lineage.has(pid));
}

/**
 * Runs a tmux client, here or on a host. In a pane, the keys that are to detach it would detach the user's own client
 * instead. So there it runs in a popup that covers the terminal, which stays open only to show an error.
 */
export async function runClient(
  env: Env,
  argv: readonly [string, ...string[]],
  manner: Manner,
): Promise<number> {
  const viewer = manner === 'switch' ? undefined : await findViewer(env);
  const [file, ...args] = argv;
  if (!viewer?.canShowPopup || (manner === 'visit' && (await isInPopup(env))))
    return runAttached(tmuxPlace(env), file, args);
  const variables = FINDS_A_HOST.flatMap((name) => (env[name] ? `${name}=${env[name]}` : []));
  const command = ['env', '-u', 'TMUX', ...variables, ...argv].map(shellWord).join(' ');
  const popup = ['display-popup', '-EE', ...(viewer.canHideBorder ? ['-B'] : []), '-w', '100%', '-h', '100%'];
  return runAttached({ cwd: '/', env }, 'tmux', tmuxArguments([[...popup, command]]));
}

/** Shows a pane's session. A client of the same server switches to it, unless detaching must return to the caller. */
export async function attachTo(env: Env, pane: Pane, manner: Manner): Promise<number> {
  await selectPane(env, pane);
  const viewer = await findViewer(env);
  if (viewer && (manner === 'switch' || !viewer.canShowPopup))
    return runAttached({ cwd: '/', env }, 'tmux', ['switch-client', '-t', pane.sessionId]);
  return runClient(
    env,
    ['tmux', '-S', await serverSocket(env), 'attach-session', '-t', pane.sessionId],
    manner,
  );
}
