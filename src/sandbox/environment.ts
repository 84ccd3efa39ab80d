/** Which of the caller's variables enter a sandbox. A secret can have any name, so only known names do. */
import { type Env, omitEnv } from '../base/env.ts';
import { matchesWildcard } from '../permissions/match.ts';
import { TOOL_VARIABLES } from './tools.ts';
import { SANDBOX_HOME, SANDBOX_TMP, SANDBOX_VARIABLE } from './workspace.ts';

const HARMLESS = [
  ...['PATH', 'USER', 'LOGNAME', 'SHELL', 'TZ', 'LANG', 'LANGUAGE', 'LC_*', 'LOCALE_ARCHIVE', 'CI'],
  ...['TERM', 'COLORTERM', 'NO_COLOR', 'FORCE_COLOR', 'DO_NOT_TRACK'],
  ...[
    'HTTP_PROXY',
    'HTTPS_PROXY',
    'ALL_PROXY',
    'NO_PROXY',
    'http_proxy',
    'https_proxy',
    'all_proxy',
    'no_proxy',
  ],
  ...TOOL_VARIABLES,
  ...['NODE_ENV', 'NODE_OPTIONS', 'NODE_PATH', 'PYTHONPATH', 'RUBYLIB', 'PERL5LIB', 'CLASSPATH'],
  ...[
    'LD_LIBRARY_PATH',
    'PKG_CONFIG_PATH',
    'CC',
    'CXX',
    'CFLAGS',
    'CXXFLAGS',
    'LDFLAGS',
    'RUSTFLAGS',
    'GOFLAGS',
  ],
  ...['RUSTUP_TOOLCHAIN', 'PYENV_VERSION', 'RBENV_VERSION', 'UV_PROJECT_ENVIRONMENT', 'BUNDLE_GEMFILE'],
];

/** What muster itself tells a workspace's commands, and its own calls to git. */
const MUSTERS_OWN = [
  ...['PORT', 'PORT_*', 'MUSTER_AGENT', 'MUSTER_AGENT_ID', 'MUSTER_WORKTREE', 'MUSTER_CHECKOUT'],
  ...['MUSTER_PROMPT_FILE', 'MUSTER_RESUMED'],
  ...['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_AUTHOR_*', 'GIT_COMMITTER_*', 'GIT_REFLOG_ACTION'],
  ...['GIT_CONFIG_PARAMETERS', 'GIT_CONFIG_NOSYSTEM', 'GIT_OPTIONAL_LOCKS', 'GIT_TERMINAL_PROMPT'],
  ...['GIT_NO_LAZY_FETCH', 'GIT_LFS_SKIP_PUSH', 'GIT_LFS_SKIP_SMUDGE'],
];

/** The addresses of package mirrors. One that has a password in it stays outside. */
const MIRRORS = [
  ...['npm_config_registry', 'NPM_CONFIG_REGISTRY', 'YARN_NPM_REGISTRY_SERVER'],
  ...['PIP_INDEX_URL', 'UV_DEFAULT_INDEX', 'UV_INDEX_URL', 'GOPROXY'],
];

export const hasPasswordInAddress = (text: string) => /:\/\/[^/\s]*@/.test(text);

/** `named` has further names to let in, in which * stands for any text. */
export function environmentInside(env: Env, named: readonly string[]): Env {
  const allowed = [...HARMLESS, ...MUSTERS_OWN, ...named];
  const patterns = allowed.filter((name) => name.includes('*'));
  const enters = (name: string) =>
    allowed.includes(name) ||
    patterns.some((pattern) => matchesWildcard(pattern, name)) ||
    (MIRRORS.includes(name) && !hasPasswordInAddress(env[name] ?? ''));
  return {
    ...omitEnv(env, (name) => !enters(name)),
    HOME: SANDBOX_HOME,
    TMPDIR: SANDBOX_TMP,
    [SANDBOX_VARIABLE]: '1',
  };
}
