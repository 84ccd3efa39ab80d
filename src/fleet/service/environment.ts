/**
 * The service works for many callers, so it keeps only those variables of its starter that say who and where the user
 * is. For anything that it does on a caller's behalf, it uses the environment which that caller left in a file.
 */
import { type Env, omitEnv } from '../../base/env.ts';

/** These decide which tmux server a process sees, and which settings git and muster read. */
const VIEWPOINT =
  /^(HOME|XDG_CONFIG_HOME|TMUX_TMPDIR|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_ATTR_NOSYSTEM)$/;

/** These change git's answers too, but can hold a credential or suit only one repository, so the service drops them. */
const ONE_CALLERS_GIT = /^GIT_(CONFIG_(COUNT|PARAMETERS)|ATTR_SOURCE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE)$/;

/** On macOS, DEVELOPER_DIR chooses the git that /usr/bin/git runs. */
const IDENTITY =
  /^(PATH|DEVELOPER_DIR|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\w+|XDG_(DATA_HOME|CACHE_HOME|RUNTIME_DIR))$/;

/** The desktop's notifier needs these. */
const DESKTOP = /^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|WSL_(DISTRO_NAME|INTEROP))$/;

export function serviceEnvironment(env: Env): Env {
  return omitEnv(env, (name) => ![VIEWPOINT, IDENTITY, DESKTOP].some((kept) => kept.test(name)));
}

/** Two processes with the same viewpoint get the same answers from tmux and git, so one may answer for the other. */
export function viewpointOf(env: Env): string {
  const settings = Object.entries(env).filter(
    ([name, value]) => value && (VIEWPOINT.test(name) || ONE_CALLERS_GIT.test(name)),
  );
  return JSON.stringify(settings.sort());
}
