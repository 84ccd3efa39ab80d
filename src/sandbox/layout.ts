/**
 * What a sandbox shows of this machine. It starts from nothing and adds what is needed, because a read-only mount
 * hides neither a secret nor a socket, and those can be anywhere.
 */
import fs from 'node:fs';
import path from 'node:path';
import { isInside, lstatIfExists } from '../base/files.ts';
import type { Mount } from './bubblewrap.ts';
import { findTools, routeTo } from './tools.ts';
import type { SandboxedWorkspace, User } from './workspace.ts';

const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/var/cache/fontconfig'],
  ...['/var/lib/ca-certificates', '/nix/store', '/gnu/store', '/run/current-system'],
];

/** These lie among what is shown, and root could read them. */
const SYSTEM_SECRETS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-', '/etc/ssh', '/etc/ssl/private'],
  ...['/etc/kubernetes', '/etc/rancher'],
];

/** These stay hidden even if the user makes a folder around them readable. */
const SECRETS_IN_HOME = [
  ...['.ssh', '.gnupg', '.netrc', '.git-credentials', '.config/git/credentials', '.local/share/keyrings'],
  ...['.aws', '.azure', '.kube', '.docker', '.config/gcloud', '.config/gh', '.config/glab-cli'],
  ...['.npmrc', '.pypirc', '.cargo/credentials.toml'],
];

/** A tool is never shown by way of a folder that holds one of these. */
const TOO_WIDE = ['/tmp', '/var/tmp', '/run', '/dev', '/proc'];

const depthOf = (file: string) => file.split('/').length;

const isUnder = (folders: readonly string[], file: string) =>
  folders.some((folder) => isInside(folder, file));

/** Leaves out each path that another one contains. */
function outermost(files: readonly string[]): string[] {
  const kept: string[] = [];
  for (const file of files.toSorted((a, b) => a.length - b.length)) if (!isUnder(kept, file)) kept.push(file);
  return kept;
}

export function systemMounts(): Mount[] {
  return SYSTEM.flatMap((at): Mount[] => {
    const stats = lstatIfExists(at);
    if (!stats) return [];
    return [
      stats.isSymbolicLink() ? { kind: 'link', at, target: fs.readlinkSync(at) } : { kind: 'readable', at },
    ];
  });
}

/** The real paths of the user's credentials and sockets, and of muster's own files. */
function secretsOf({ paths, env }: User): string[] {
  const tmuxDir = path.join(env.TMUX_TMPDIR || '/tmp', `tmux-${process.getuid?.()}`);
  return [
    ...SYSTEM_SECRETS,
    ...SECRETS_IN_HOME.map((entry) => path.join(paths.home, entry)),
    ...[paths.data, path.dirname(paths.userConfig), tmuxDir, env.TMUX?.split(',')[0]],
    ...[env.SSH_AUTH_SOCK, env.XDG_RUNTIME_DIR, env.DOCKER_HOST?.replace('unix://', '')],
  ].flatMap((file) => (file && path.isAbsolute(file) ? routeTo(file).slice(-1) : []));
}

/** Covers each of `secrets` wherever a shown path would lead to it. */
function covers(shown: readonly string[], secrets: readonly string[]): Mount[] {
  const places = shown.flatMap((at) => {
    const real = routeTo(at).at(-1) ?? at;
    const inside = secrets.filter((secret) => secret !== real && isInside(real, secret));
    return inside.map((secret) => path.join(at, path.relative(real, secret)));
  });
  return [...new Set(places)]
    .filter((at) => !shown.includes(at))
    .map((at) =>
      lstatIfExists(at)?.isDirectory()
        ? { kind: 'hidden', at }
        : { kind: 'readable', at, source: '/dev/null' },
    );
}

/** The mounts that every command of the workspace gets. `programFiles` are further tools to show. */
export function layoutOf(
  user: User,
  workspace: SandboxedWorkspace,
  programFiles: readonly string[],
): Mount[] {
  const { home, data } = user.paths;
  const { folder, git_dir, checkout, grants } = workspace;
  const homes = routeTo(home);
  const secrets = secretsOf(user);
  const worktrees = path.dirname(folder);

  // A repository of dotfiles has the home folder for its checkout.
  const repository = outermost([checkout, git_dir].filter((at) => !homes.some((each) => isInside(at, each))));
  const granted = (files: readonly string[]) => outermost(files.flatMap(routeTo));
  const writable = granted(grants.writable);
  const readable = granted(grants.readable).filter((at) => !writable.includes(at));
  const chosen = [...repository, ...writable, ...readable];
  const replaced = outermost(homes.filter((at) => at !== '/' && !isUnder(chosen, at)));
  const isShown = (file: string) =>
    isUnder(chosen, file) || (isUnder(SYSTEM, file) && !isUnder(replaced, file));
  const tools = outermost(
    [...findTools(user, [data, checkout, folder]), ...programFiles, ...routeTo('/etc/resolv.conf')]
      .filter((tool) => !isShown(tool) && !isUnder([...secrets, folder], tool))
      .filter((tool) => ![...homes, ...TOO_WIDE].some((wide) => isInside(tool, wide))),
  );

  // Other agents' worktrees lie beside this one, which `worktreeRoot` may have put inside the checkout.
  const neighbours = worktrees !== checkout && isInside(checkout, worktrees) ? [worktrees] : [];
  const mounts: Mount[] = [
    ...['/tmp', '/var/tmp'].map((at) => ({ kind: 'empty' as const, at })),
    ...replaced.map((at) => ({ kind: 'hidden' as const, at })),
    ...[...tools, ...repository, ...readable].map((at) => ({
      kind: 'readable' as const,
      at,
      isOptional: true,
    })),
    ...writable.map((at) => ({ kind: 'writable' as const, at, isOptional: true })),
    ...covers([...SYSTEM, ...chosen, ...tools], [...secrets, ...neighbours]),
    { kind: 'writable', at: folder },
  ];
  return [...systemMounts(), ...mounts.toSorted((a, b) => depthOf(a.at) - depthOf(b.at))];
}
