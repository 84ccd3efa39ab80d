/** npm, pnpm, Yarn and Bun. */
import * as z from 'zod';
import { type DevServer, type Folder, type Toolchain, words } from './folder.ts';

const table = z.record(z.string(), z.string().catch('')).catch({});
const manifestSchema = z.object({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(''),
});

type Manifest = z.infer<typeof manifestSchema>;

/** `frozen` installs what the lock file says. `loose` is for a project that commits none, and writes none. */
type Manager = { name: string; locks: string[]; frozen: string; loose: string };

const NPM = {
  name: 'npm',
  locks: ['package-lock.json', 'npm-shrinkwrap.json'],
  frozen: 'ci',
  loose: 'install --no-package-lock',
};

const MANAGERS: Manager[] = [
  {
    name: 'pnpm',
    locks: ['pnpm-lock.yaml'],
    frozen: 'install --frozen-lockfile',
    loose: 'install --no-lockfile',
  },
  { name: 'yarn', locks: ['yarn.lock'], frozen: 'install --frozen-lockfile', loose: 'install --no-lockfile' },
  {
    name: 'bun',
    locks: ['bun.lock', 'bun.lockb'],
    frozen: 'install --frozen-lockfile',
    loose: 'install --no-save',
  },
  NPM,
];

/** Yarn 2 and later have other flags, and always write a lock file. */
const MODERN_YARN = { frozen: 'install --immutable', loose: 'install --no-immutable' };

function findManager(folder: Folder, { packageManager }: Manifest): Manager {
  const manager =
    MANAGERS.find(({ name }) => packageManager.startsWith(`${name}@`)) ??
    MANAGERS.find(({ locks }) => locks.some(folder.tracks)) ??
    MANAGERS.find(({ name, locks }) => [...locks, `${name}-workspace.yaml`].some(folder.has)) ??
    NPM;
  const isModernYarn =
    manager.name === 'yarn' &&
    (/^yarn@(?!1\.)/.test(packageManager) || /^__metadata:/m.test(folder.read('yarn.lock') ?? ''));
  return isModernYarn ? { ...manager, ...MODERN_YARN } : manager;
}

function installCommands(folder: Folder, manifest: Manifest, manager: Manager): string[] {
  if (manager.locks.some(folder.tracks)) return [`${manager.name} ${manager.frozen}`];
  const hasPackages =
    manifest.workspaces !== undefined ||
    folder.has('pnpm-workspace.yaml') ||
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  return hasPackages ? [`${manager.name} ${manager.loose}`] : [];
}

/** npm takes flags for its own unless -- comes first. The other managers pass them on. */
const runScript = (program: string, script: string, flags?: string) =>
  words(program, 'run', script, flags && program === 'npm' && '--', flags);

const TEST_SCRIPTS = ['test', 'test:ci', 'test:run', 'test:unit', 'tests'];
const FALLBACK_SCRIPTS = ['typecheck', 'type-check', 'check', 'build', 'lint'];
const WATCHES = /--watch(All)?(?![\w=-])|\b(vitest +(watch|dev)|nodemon|cypress +open)\b/;
const IS_PLACEHOLDER = /no test specified|^(echo [^;&|]*|true|exit 0)$/;

function testCommand(folder: Folder, { scripts }: Manifest, program: string): string | undefined {
  for (const name of TEST_SCRIPTS) {
    const script = scripts[name];
    if (!script || IS_PLACEHOLDER.test(script) || WATCHES.test(script)) continue;
    // These two wait for changes even when they have no terminal.
    if (/\b(react-scripts|craco|react-app-rewired) +test\b/.test(script))
      return `CI=true ${runScript(program, name)}`;
    if (/\bng +test\b(?!.*watch)[^;&|]*$/.test(script)) return runScript(program, name, '--watch=false');
    // `bun test` is Bun's own runner, and not the script.
    return name === 'test' && program !== 'bun' ? `${program} test` : runScript(program, name);
  }
  if (/^jest\b[^;&|]*$/.test(scripts.test ?? ''))
    return runScript(program, 'test', '--watch=false --watchAll=false');
  return program === 'bun' && folder.tracksAny(/[._](test|spec)\.[jt]sx?$/) ? 'bun test' : undefined;
}

const DEV_SCRIPTS = ['dev', 'serve', 'start'];
/** A library's `dev` script runs its tests or its compiler at every change, and serves nothing. */
const SERVES_NOTHING = /^(vitest|jest|tsc|tsup|tsdown|unbuild|rollup)( [^;&|]*)?$/;

/** The flags that give each known server its port. Any other server is expected to read PORT from its environment. */
const PORT_FLAGS: [server: RegExp, flags: string][] = [
  // Without --strictPort, Vite moves on to the next port, which may be another agent's.
  [/^vite(?! +build)( |$)/, '--port $PORT --strictPort'],
  [/^(next|nuxt|nuxi|astro|react-router) +(dev|start|preview)( |$)/, '--port $PORT'],
  [/^(ng|webpack|vue-cli-service) +serve( |$)/, '--port $PORT'],
  [/^(gatsby +develop|docusaurus +start|webpack-dev-server|parcel(?! +(build|watch)))( |$)/, '--port $PORT'],
];

function portFlags(script: string): string | undefined {
  if (/\$\{?PORT\b/.test(script)) return undefined;
  // Added arguments reach only the last command of a script.
  const last = script.split(/[;&|]/).at(-1) ?? '';
  const server = last.trim().replace(/^((\w+=\S*|cross-env|npx) +)+/, '');
  return PORT_FLAGS.find(([pattern]) => pattern.test(server))?.[1];
}

function devServer({ scripts }: Manifest, program: string): DevServer | undefined {
  const name = DEV_SCRIPTS.find((each) => scripts[each] && !SERVES_NOTHING.test(scripts[each]));
  if (!name) return undefined;
  const command = runScript(program, name, portFlags(scripts[name] ?? ''));
  return { command, source: `the "${name}" script in package.json` };
}

/** `build` is the command for the script of that name, which a framework in another language may need. */
export type NodeToolchain = Toolchain & { build: string | undefined };

export function detectNode(folder: Folder): NodeToolchain | undefined {
  const manifest = folder.json('package.json', manifestSchema);
  if (!manifest) return undefined;
  const manager = findManager(folder, manifest);
  const { scripts } = manifest;
  const fallback = FALLBACK_SCRIPTS.find((name) => scripts[name] && !WATCHES.test(scripts[name]));
  return {
    program: manager.name,
    setup: installCommands(folder, manifest, manager),
    check: testCommand(folder, manifest, manager.name),
    fallbackCheck: fallback && runScript(manager.name, fallback),
    dev: devServer(manifest, manager.name),
    build: scripts.build ? runScript(manager.name, 'build') : undefined,
  };
}
