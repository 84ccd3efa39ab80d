#!/usr/bin/env node
/** The entry point. It answers `--version` itself, so that the version is printed without loading anything else. */
import { version } from '../package.json';

const args = process.argv.slice(2);

if (args.length === 1 && ['--version', '-V', '-v', 'version'].includes(args[0] ?? '')) {
  process.stdout.write(`${version}\n`);
} else {
  const { main } = await import('./commands/main.ts');
  process.exitCode = await main(args, process);
}
