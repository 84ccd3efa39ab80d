/** `ls` as the service answers it. All that this file imports is loaded before the question is sent, so keep it light. */
import { EXIT_CODES, errorCode, ignoring } from '../base/error.ts';
import type { ServedListing } from '../fleet/list/listing.ts';
import { askService } from '../fleet/service/client.ts';
import { resolvePaths } from '../state/paths.ts';
import type { ShortCut } from './entry.ts';
import { type LsOptions, toListingInput } from './ls-options.ts';

/** Any other flag, or another spelling of one of these, is left to `ls.ts`. */
const FLAGS = new Map<string, LsOptions>([
  ['-a', { all: true }],
  ['--all', { all: true }],
  ['--json', { json: true }],
  ['--usage', { usage: true }],
  ['--total', { total: true }],
]);

export const shortCut: ShortCut = async (flags, nodeProcess) => {
  const { env } = nodeProcess;
  const cwd = ignoring(['ENOENT'], () => nodeProcess.cwd());
  if (cwd === undefined || !flags.every((flag) => FLAGS.has(flag))) return false;
  const options: LsOptions = Object.assign({}, ...flags.map((flag) => FLAGS.get(flag)));
  const request = { ...toListingInput(options), cwd };
  const asking = askService<ServedListing>({ paths: resolvePaths(env), env }, 'ls', request).catch(
    () => undefined,
  );
  // Once the question is on its way, the code that prints loads while the service works.
  await new Promise(setImmediate);
  const [listing, { createTerminal }, { printListing }] = await Promise.all([
    asking,
    import('../ui/terminal.ts'),
    import('./ls-print.ts'),
  ]);
  if (!listing) return false;

  nodeProcess.stderr.on('error', () => {});
  nodeProcess.stdout.on('error', (error) => {
    if (errorCode(error) !== 'EPIPE') nodeProcess.exit(EXIT_CODES.failed);
  });
  const terminal = createTerminal(nodeProcess, env);
  listing.warnings.forEach(terminal.warn);
  printListing(terminal, options, listing);
  return true;
};
