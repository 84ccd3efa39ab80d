/**
 * The first module of every run. The commands listed here are typed so often that each has a short cut: if the service
 * can answer, neither the parser of flags nor any use case is loaded.
 */

/** `flags` gives the option that each flag turns on. With any other argument, the command runs in the ordinary way. */
type ShortCut = { names: string[]; request: string; flags: Record<string, string> };

const SHORT_CUTS: ShortCut[] = [
  {
    names: ['ls', 'l'],
    request: 'ls',
    flags: { '-a': 'all', '--all': 'all', '--json': 'json', '--usage': 'usage', '--total': 'total' },
  },
  { names: ['status'], request: 'tally', flags: { '-a': 'all', '--all': 'all', '--json': 'json' } },
];

async function takeShortCut([name = '', ...typed]: string[], nodeProcess: NodeJS.Process): Promise<boolean> {
  const found = SHORT_CUTS.find(({ names }) => names.includes(name));
  if (!found || !typed.every((flag) => Object.hasOwn(found.flags, flag))) return false;
  const options = Object.fromEntries(typed.map((flag) => [found.flags[flag], true]));
  const { hasNoAgents, printFromService } = await import('./short-cut.ts');
  // With no agents there is no service to ask, and yet a shell prompt waits for `status`, which then prints nothing.
  if (name === 'status' && !options.json && hasNoAgents(nodeProcess.env)) return true;
  return printFromService(found.request, options, nodeProcess);
}

/** Runs one command line and returns its exit code. */
export async function run(args: string[], nodeProcess: NodeJS.Process): Promise<number> {
  if (await takeShortCut(args, nodeProcess)) return 0;
  return (await import('./main.ts')).main(args, nodeProcess);
}
