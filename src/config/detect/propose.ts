/** This folder guesses a project's settings from its files, for `muster init`. It runs none of the project's code. */
import path from 'node:path';
import { shellWord } from '../../base/text/words.ts';
import { detectCargo, detectGo } from './compiled.ts';
import { type DevServer, type Folder, openFolder, type Toolchain } from './folder.ts';
import { detectNode } from './node.ts';
import { detectPhp } from './php.ts';
import { detectPython } from './python.ts';
import { detectRuby } from './ruby.ts';

/** The paths in a checkout. A folder that is ignored as a whole stands in `ignored` once, and ends in a slash. */
export type Listing = { tracked: string[]; ignored: string[] };

export type Proposal = {
  copy: string[];
  setup: string[];
  /** The commands by name. */
  check: Record<string, string>;
  dev: DevServer | undefined;
  /** The package managers that the commands need. */
  programs: string[];
};

/** Ignored files that an install, a test or a dev server reads. Those for production are not among them. */
const LOCAL_SETTINGS = [
  /(^|\/)\.env(\.(dev|development|test|testing))?(\.local)?$/,
  /(^|\/)(\.dev\.vars|\.npmrc|local_settings\.py)$/,
  /(^|\/)config\/(master\.key|database\.yml|credentials\/(development|test)\.key)$/,
  /^(auth\.json|storage\/oauth-(private|public)\.key)$/,
];

/** Folders whose packages are not the project itself. */
const BESIDE_THE_POINT =
  /^(\..*|-.*|docs?|website|examples?|samples?|tests?|fixtures|bench\w*|vendor|third.party|node_modules)$/i;

/** `name` tells the toolchain's check from the others. */
type Part = Toolchain & { name: string };

/** Node comes first, because a framework's setup may build assets with it. */
function detect(folder: Folder): Toolchain[] {
  const node = detectNode(folder);
  const others = [
    detectPhp(folder, node),
    detectRuby(folder),
    detectPython(folder),
    detectCargo(folder),
    detectGo(folder),
  ];
  // Beside a framework's own server, package.json usually only builds assets.
  const assets = node && others.some((other) => other?.dev) ? { ...node, dev: undefined } : node;
  return [assets, ...others].filter((toolchain) => toolchain !== undefined);
}

function inSubfolder(name: string, { program, setup, check, fallbackCheck, dev }: Toolchain): Part {
  const there = (command: string) =>
    `cd ${shellWord(name)} && ${/ (\|\||&) /.test(command) ? `{ ${command}; }` : command}`;
  return {
    name: `${name} ${program}`,
    program,
    setup: setup.map(there),
    check: check && there(check),
    fallbackCheck: fallbackCheck && there(fallbackCheck),
    dev: dev && { ...dev, command: there(dev.command), source: `${dev.source}, in ${name}` },
  };
}

/** The toolchains at the root, or if it has none, those one folder down, as in `frontend` and `backend`. */
function findParts(root: string, tracked: string[]): Part[] {
  const atRoot = detect(openFolder(root, tracked));
  if (atRoot.length > 0) return atRoot.map((toolchain) => ({ ...toolchain, name: toolchain.program }));
  const folders = new Set(tracked.flatMap((file) => /^[^/]+(?=\/)/.exec(file) ?? []));
  return [...folders]
    .filter((name) => !BESIDE_THE_POINT.test(name))
    .flatMap((name) => {
      const below = tracked.flatMap((file) =>
        file.startsWith(`${name}/`) ? file.slice(name.length + 1) : [],
      );
      return detect(openFolder(path.join(root, name), below)).map((found) => inSubfolder(name, found));
    });
}

const asPattern = (file: string) => `/${file.replace(/[\\*?[]/g, '\\$&')}`;

export function proposeSettings(root: string, { tracked, ignored }: Listing): Proposal {
  const parts = findParts(root, tracked);
  const kind = parts.some(({ check }) => check) ? 'check' : 'fallbackCheck';
  const submodules = tracked.includes('.gitmodules') ? ['git submodule update --init --recursive'] : [];
  return {
    copy: ignored.filter((file) => LOCAL_SETTINGS.some((pattern) => pattern.test(file))).map(asPattern),
    setup: [...submodules, ...parts.flatMap(({ setup }) => setup)],
    check: Object.fromEntries(parts.flatMap((part) => (part[kind] ? [[part.name, part[kind]]] : []))),
    dev: parts.find(({ dev }) => dev)?.dev,
    programs: [...new Set(parts.map(({ program }) => program))],
  };
}
