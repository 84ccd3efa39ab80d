/**
 * The first module of every run. The commands listed here are typed so often that each has a short cut: if the service
 * can answer, neither the parser of flags nor any use case is loaded.
 */

/** Returns false, having printed nothing, if the command must be run in the ordinary way. */
export type ShortCut = (flags: string[], nodeProcess: NodeJS.Process) => Promise<boolean>;

const ls = () => import('./ls-short-cut.ts');

const SHORT_CUTS = new Map<string | undefined, () => Promise<{ shortCut: ShortCut }>>([
  ['ls', ls],
  ['l', ls],
]);

/** Runs one command line and returns its exit code. */
export async function run(args: string[], nodeProcess: NodeJS.Process): Promise<number> {
  const found = await SHORT_CUTS.get(args[0])?.();
  if (await found?.shortCut(args.slice(1), nodeProcess)) return 0;
  return (await import('./main.ts')).main(args, nodeProcess);
}
