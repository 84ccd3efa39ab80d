#!/usr/bin/env node
/** The entry point. It answers `--version` itself, so that the version is printed without loading anything else. */
import { fileURLToPath } from 'node:url';
import { version } from '../package.json';
import { loadPacked, openBuild } from './base/pack.ts';

const args = process.argv.slice(2);

if (args.length === 1 && ['--version', '-V', '-v', 'version'].includes(args[0] ?? '')) {
  process.stdout.write(`${version}\n`);
} else {
  const build = openBuild(fileURLToPath(new URL('.', import.meta.url)));
  const { run } = loadPacked<typeof import('./commands/entry.ts')>(build, 'entry.js');
  // Node also exits when a promise is left waiting for nothing, which must not pass for success.
  const fail = () => {
    process.exitCode ||= 1;
  };
  process.once('beforeExit', fail);
  void run(args, process).then((code) => {
    process.off('beforeExit', fail).exitCode = code;
  });
}
