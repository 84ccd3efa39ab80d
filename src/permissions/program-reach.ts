/**
 * Recognises the programs that act outside the worktree without naming a path: on processes, the machine or an account.
 */
import { familyOf } from './arguments.ts';
import type { Arg } from './shell-words.ts';
import { programOf } from './wrappers.ts';

/**
 * An effect outside the worktree that no path names. A rule allows it only if the rule spells out the command as far as
 * the word at `index`, so `npm` alone doesn't allow `npm install -g`.
 */
export type OutsideEffect = { why: string; index: number };

const KINDS: [what: string, programs: string][] = [
  ['acts on other agents', 'muster uzi tmux screen zellij claude codex gemini opencode'],
  ['acts on other processes', 'pkill killall skill fuser kill-port renice pm2 gdb lldb'],
  [
    'acts on this machine',
    'apt apt-get dpkg dnf yum apk pacman snap brew port conda mamba micromamba pipx rustup nvm fnm volta asdf mise ' +
      'pyenv rbenv corepack systemctl service launchctl crontab at shutdown reboot mount umount sysctl defaults ' +
      'open xdg-open osascript pbcopy pbpaste xclip xsel wl-copy wl-paste docker docker-compose podman nerdctl ' +
      'locate mdfind',
  ],
  ['uses your keys', 'ssh scp sftp ssh-add ssh-keygen ssh-copy-id gpg security secret-tool pass op vault'],
  [
    'acts on another machine or a server',
    'kubectl helm terraform tofu pulumi ansible ansible-playbook aws gcloud gsutil az heroku vercel netlify fly ' +
      'flyctl wrangler firebase glab hub twine rclone nc ncat socat telnet ftp mail sendmail psql dropdb createdb ' +
      'pg_dump pg_restore mysql mysqladmin mongosh redis-cli',
  ],
  ['may change branches that you share with the agent', 'jj gt'],
  [
    "runs commands that can't be told",
    'watch parallel flock script chroot nsenter unshare fish csh tcsh pwsh alias',
  ],
];

const KIND_OF = new Map(KINDS.flatMap(([what, programs]) => programs.split(' ').map((name) => [name, what])));

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|pip|uv|poetry|composer|dotnet|deno)$/;
const CHOOSES_PACKAGE = /^(-[CFw]|--(prefix|dir|cwd|filter|workspace))$/;
const FOR_ALL_PROJECTS = /^(-g|--global|--location(=global)?|--user|--system|--break-system-packages)$/;

/** The subcommands that change what all of the user's projects share, or the user's account. */
const SHARED_SUBCOMMANDS = new Map(
  Object.entries({
    npm: 'link ln unlink config set cache login logout adduser token owner access unpublish deprecate dist-tag version',
    pnpm: 'link config store env setup self-update login logout version',
    yarn: 'global link unlink config cache login logout npm version',
    bun: 'link upgrade publish',
    pip: 'config cache',
    uv: 'tool python self cache publish',
    poetry: 'config self cache publish',
    cargo: 'install uninstall login yank owner',
    go: 'install',
    gem: 'install uninstall update push yank',
    composer: 'global',
    make: 'install uninstall',
    husky: 'init install',
    lefthook: 'install uninstall',
    'pre-commit': 'install uninstall',
  }).map(([name, subcommands]) => [name, subcommands.split(' ')]),
);

const GH_READS =
  /^((pr|issue|run|workflow|repo|label) (view|list|diff|checks|status|watch)|search \w+|status )$/;
const SENDS_DATA = /^(-[a-zA-Z]*[dFT]|--(data|form|json|upload-file|post-|body-))/;
const LOOPBACK = /^(\w+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\w+)?([/?]|$)/;

const everyValue = ({ values }: Arg, pattern: RegExp) =>
  values?.every((value) => pattern.test(value)) ?? false;

/** Whether curl or wget sends data to another machine. Reading a page, or any request to loopback, is ordinary work. */
function changesOtherSite(args: Arg[]): boolean {
  const setsMethod = ({ lead }: Arg, n: number) =>
    /^(-[a-zA-Z]*X|--request|--method)/.test(lead) &&
    !/(GET|HEAD)$/.test(lead) &&
    !/^(GET|HEAD)$/.test(args[n + 1]?.lead ?? '');
  const changes = args.some((arg, n) => SENDS_DATA.test(arg.lead) || setsMethod(arg, n));
  const addresses = args.filter((arg) => /^\w+:\/\//.test(arg.lead) || everyValue(arg, LOOPBACK));
  return changes && !(addresses.length > 0 && addresses.every((arg) => everyValue(arg, LOOPBACK)));
}

function changesSetting(program: string, args: Arg[]): boolean {
  const hasFlag = (flag: RegExp) => args.some(({ lead }) => flag.test(lead));
  if (program === 'go') return args[0]?.text === 'env' && hasFlag(/^-[wu]$/);
  return program === 'date' && hasFlag(/^(-s|--set)/);
}

function ghOnlyReads(args: Arg[]): boolean {
  const [group = '', verb = ''] = args.map(({ text }) => text ?? '');
  if (group !== 'api') return GH_READS.test(`${group} ${verb}`);
  return !args.some(({ lead }) => /^(-[XfF]|--(method|field|raw-field|input))/.test(lead));
}

/** `kill %1` and `kill $!` end what the same command started. */
const killsOwnJobs = (args: Arg[]) =>
  args.every(
    (arg, n) => (n === 0 && args.length > 1 && /^-\w+$/.test(arg.text ?? '')) || everyValue(arg, /^%/),
  );

function sharedByProjects(program: string, words: Arg[]): OutsideEffect | undefined {
  const dashes = words.findIndex(({ text }) => text === '--');
  const own = dashes < 0 ? words : words.slice(0, dashes);
  const flag = PACKAGE_MANAGER.test(program) ? own.findIndex(({ lead }) => FOR_ALL_PROJECTS.test(lead)) : -1;
  const subcommand = own.findIndex(
    ({ lead }, n) => n > 0 && !/^[-+]/.test(lead) && !CHOOSES_PACKAGE.test(own[n - 1]?.lead ?? ''),
  );
  const isShared = SHARED_SUBCOMMANDS.get(program)?.includes(own[subcommand]?.text ?? '');
  const index = isShared ? subcommand : flag;
  if (index < 0) return undefined;
  return { why: `${program} ${own[index]?.lead} may change what your other work shares`, index };
}

/** Returns undefined for a command that reaches no further than the paths that it names. */
export function reachOfProgram(words: Arg[], hasVirtualEnv: boolean): OutsideEffect | undefined {
  const program = familyOf(programOf(words[0]));
  const args = words.slice(1);
  if (args.length === 1 && /^--(version|help)$/.test(args[0]?.text ?? '')) return undefined;
  const what = KIND_OF.get(program);
  if (what) return { why: `${program} ${what}`, index: 0 };
  if (program.startsWith('git-')) return { why: `${program} may change what the worktree shares`, index: 0 };
  if (changesSetting(program, args)) return { why: `${program} changes a setting of this machine`, index: 1 };
  if (program === 'kill' && !killsOwnJobs(args)) return { why: 'kill acts on other processes', index: 0 };
  if (program === 'gh' && !ghOnlyReads(args)) return { why: 'gh may change something on GitHub', index: 1 };
  if (/^(curl|wget)$/.test(program) && changesOtherSite(args))
    return { why: `${program} sends data to another machine`, index: 0 };
  if (program === 'rsync' && args.some(({ lead }) => /^[^-/][^/]*:/.test(lead)))
    return { why: 'rsync acts on another machine', index: 0 };
  if (/^(node|bun|pnpm|yarn)$/.test(program) && /^muster(\.js)?$/.test(programOf(args[0])))
    return { why: 'muster acts on other agents', index: 1 };
  const installs = program === 'pip' && args.some(({ text }) => text === 'install' || text === 'uninstall');
  if (installs && !hasVirtualEnv)
    return { why: 'pip may change a Python environment outside the worktree', index: 1 };
  if (program === 'husky' && args.length === 0)
    return { why: 'husky changes the hooks that you share', index: 0 };
  return sharedByProjects(program, words);
}
