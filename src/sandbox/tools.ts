/** Finds the user's tools, which a sandbox shows although it hides the home folder that they are in. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../base/error.ts';
import { isInside } from '../base/files.ts';
import type { User } from './workspace.ts';

/** Where version managers and installers keep tools, from the home folder. They look for them there by `$HOME`. */
export const TOOLS_IN_HOME = [
  ...['.asdf', '.tool-versions', '.nix-profile', '.local/share/mise', '.config/mise'],
  ...['.nvm', '.nodenv', '.volta', '.fnm', '.local/share/fnm'],
  ...['.pyenv', '.local/lib', '.local/pipx', '.local/share/pipx'],
  ...['.rbenv', '.rvm', '.rustup', '.goenv', '.sdkman', '.jenv', '.ghcup', '.opam'],
];

/** Virtual environments link to these Pythons. Inside, uv keeps its own beside them, so that it can install more. */
const UV_PYTHONS = '.local/share/uv/python';

/** Each of these variables names a tool's folder, or the certificates that the user's network needs. */
export const TOOL_VARIABLES = [
  ...['JAVA_HOME', 'GOROOT', 'DOTNET_ROOT', 'ANDROID_HOME', 'VIRTUAL_ENV', 'CONDA_PREFIX'],
  ...['RUSTUP_HOME', 'PYENV_ROOT', 'RBENV_ROOT', 'NVM_DIR', 'VOLTA_HOME', 'ASDF_DATA_DIR', 'MISE_DATA_DIR'],
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'],
  ...['GIT_SSL_CAINFO', 'NIX_SSL_CERT_FILE'],
];

/** What belongs with a `bin` folder. The rest of its parent may be anything, such as cargo's registry token. */
const INSTALLATION_PARTS = [
  'bin',
  'lib',
  'lib64',
  'libexec',
  'include',
  'share',
  'ssl',
  'Cellar',
  'opt',
  'pyvenv.cfg',
];

/** These hold the system's own programs, or under WSL those of Windows. */
const NOT_THE_USERS = /^(\/usr)?\/s?bin$|^\/mnt\/[a-z]\//;

const UNREACHABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP'];

/** The paths that must exist for `file` to be found: itself, each link on the way, and its real path. */
export function routeTo(file: string): string[] {
  const real = fs.existsSync(file) ? ignoring(UNREACHABLE, () => fs.realpathSync.native(file)) : undefined;
  if (real === undefined) return [];
  if (real === file) return [file];
  if (!fs.lstatSync(file).isSymbolicLink()) return [file, real];
  return [file, ...routeTo(path.resolve(path.dirname(file), fs.readlinkSync(file))), real];
}

/** What the programs in `folder` need in order to run. `~/share` and `~/.local/share` hold data, and no installation. */
function installationAround(home: string, folder: string): string[] {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (packages) return [packages];
  const prefix = path.dirname(folder);
  const isShared = prefix === home || prefix === path.join(home, '.local');
  if (path.basename(folder) !== 'bin' || isShared) return [];
  return INSTALLATION_PARTS.map((part) => path.join(prefix, part));
}

/** The paths that one executable needs. */
export function filesOfProgram(home: string, executable: string): string[] {
  const route = routeTo(executable);
  const real = route.at(-1);
  return real ? [...route, ...installationAround(home, path.dirname(real)).flatMap(routeTo)] : [];
}

function linkedPrograms(folder: string): string[] {
  const entries = ignoring(UNREACHABLE, () => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => path.join(folder, name))
    .filter((link) => {
      const stats = ignoring(UNREACHABLE, () => fs.statSync(link));
      return stats?.isFile() && (stats.mode & 0o111) !== 0;
    });
}

const found = new Map<string, string[]>();

/** Lists the paths of the user's tools. The links in `untrusted` folders are not followed, as an agent may have made them. */
export function findTools({ paths: { home }, env }: User, untrusted: readonly string[]): string[] {
  const isUsable = (entry: string) =>
    path.isAbsolute(entry) && !untrusted.some((folder) => isInside(folder, entry));
  const usable = (entries: string[]) => entries.filter(isUsable).map((entry) => path.resolve(entry));
  const folders = usable((env.PATH ?? '').split(path.delimiter)).filter((bin) => !NOT_THE_USERS.test(bin));
  const named = usable(TOOL_VARIABLES.flatMap((name) => env[name] ?? []));
  const key = JSON.stringify([home, folders, named]);
  const tools = found.get(key) ?? [
    ...new Set([
      ...[...[...TOOLS_IN_HOME, UV_PYTHONS].map((entry) => path.join(home, entry)), ...named].flatMap(
        routeTo,
      ),
      ...folders.flatMap((folder) => [folder, ...installationAround(home, folder)]).flatMap(routeTo),
      ...[...folders.flatMap(linkedPrograms), process.execPath].flatMap((file) => filesOfProgram(home, file)),
    ]),
  ];
  found.set(key, tools);
  return tools;
}
