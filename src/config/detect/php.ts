/** Composer, and Laravel. */
import * as z from 'zod';
import type { DevServer, Folder, Toolchain } from './folder.ts';
import type { NodeToolchain } from './node.ts';

const table = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: table,
  'require-dev': table,
  config: z.object({ 'vendor-dir': z.unknown().optional(), 'bin-dir': z.unknown().optional() }).catch({}),
});

const INSTALL = 'composer install --no-interaction';
const ENSURE_ENV = 'test -e .env || { cp .env.example .env && php artisan key:generate; }';

/** These variables override `.env`, which may name a database that the user's own checkout uses. */
const MIGRATE_OWN_DATABASE =
  'touch database/database.sqlite && DB_CONNECTION=sqlite DB_DATABASE="$PWD/database/database.sqlite" DB_URL= DATABASE_URL= php artisan migrate --force';

function testCommand(folder: Folder, manifest: z.infer<typeof manifestSchema>): string | undefined {
  // Composer would otherwise end a script after five minutes, whatever the check's own timeout is.
  if (manifest.scripts.test) return 'composer run-script --timeout=0 test';
  if (!folder.tracksAny(/^phpunit(\.dist)?\.xml(\.dist)?$/)) return undefined;
  if (folder.has('artisan')) return 'php artisan test';
  const runner = 'pestphp/pest' in manifest['require-dev'] ? 'pest' : 'phpunit';
  const hasMoved = manifest.config['vendor-dir'] ?? manifest.config['bin-dir'];
  return hasMoved ? `composer exec ${runner}` : `vendor/bin/${runner}`;
}

function laravelSetup(folder: Folder, node: NodeToolchain | undefined): string[] {
  const settings = folder.read('.env') ?? folder.read('.env.example') ?? '';
  return [
    ...(folder.tracks('.env.example') ? [ENSURE_ENV] : []),
    ...(/^DB_CONNECTION=["']?sqlite\b/m.test(settings) ? [MIGRATE_OWN_DATABASE] : []),
    // A test that renders a page fails without Vite's manifest.
    ...(node?.build ? [node.build] : []),
  ];
}

/** Laravel serves the pages, and Vite their scripts and styles from a port of its own. */
function laravelServer(node: NodeToolchain | undefined): DevServer {
  const server = { command: 'php artisan serve --port $PORT', source: 'artisan' };
  const assets = node?.dev?.command;
  if (!assets?.includes('--strictPort')) return server;
  return {
    ...server,
    command: `${assets.replace('$PORT', '$PORT_VITE')} & ${server.command}`,
    ports: ['vite'],
  };
}

export function detectPhp(folder: Folder, node: NodeToolchain | undefined): Toolchain | undefined {
  const manifest = folder.json('composer.json', manifestSchema);
  if (!manifest) return undefined;
  const composer = { program: 'composer', setup: [INSTALL], check: testCommand(folder, manifest) };
  if (!folder.has('artisan')) return composer;
  return { ...composer, setup: [INSTALL, ...laravelSetup(folder, node)], dev: laravelServer(node) };
}
