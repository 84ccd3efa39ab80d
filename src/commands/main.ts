/**
 * This folder is the command line. Each command has one file, which declares its flags, calls a use case and prints
 * the result. `registry.ts` lists the commands, and this file runs the one that was typed and gives its exit code.
 */
import fs from 'node:fs';
import { CommanderError } from 'commander';
import { EXIT_CODES, errorCode, ignoring, MusterError, type Problem, toProblem } from '../base/error.ts';
import { BACKGROUND_WORD, BUILTIN_WORD, HOST_WORD } from '../base/self.ts';
import type { Context } from '../fleet/context.ts';
import { withoutRepositoryVariables } from '../git/environment.ts';
import { resolvePaths } from '../state/paths.ts';
import { createTerminal, type Terminal } from '../ui/terminal.ts';
import type { App } from './app.ts';
import { keepingService } from './keep-service.ts';
import { buildProgram } from './program.ts';
import { findCommand } from './registry.ts';

/** How long a command gets to tidy up after Ctrl+C. Whatever it leaves, the next command finishes. */
const INTERRUPT_GRACE_MS = 5000;

function abortOnSignals(nodeProcess: NodeJS.Process): AbortSignal {
  const controller = new AbortController();
  const leave = () => nodeProcess.exit(EXIT_CODES.interrupted);
  const interrupt = () => {
    if (controller.signal.aborted) leave();
    nodeProcess.exitCode = EXIT_CODES.interrupted;
    controller.abort();
    setTimeout(leave, INTERRUPT_GRACE_MS).unref();
  };
  nodeProcess.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  // An agent that kills itself loses its terminal halfway, and must still finish.
  nodeProcess.on('SIGHUP', () => controller.abort());
  nodeProcess.stderr.on('error', () => {});
  nodeProcess.stdout.on('error', (error) => {
    if (errorCode(error) !== 'EPIPE') nodeProcess.exitCode = EXIT_CODES.failed;
    controller.abort();
  });
  return controller.signal;
}

async function usageProblem(error: CommanderError, command: string | undefined): Promise<Problem> {
  const [message = '', suggestion] = error.message
    .replace(/^error: /, '')
    .split(/\n\(Did you mean (.*)\?\)$/);
  const unknown = command === undefined && /^unknown command '(.*)'$/s.exec(message)?.[1];
  if (unknown)
    return {
      kind: 'usage',
      message,
      hint: (await import('./unknown-command.ts')).hintForUnknownCommand(unknown),
    };
  const help = ['muster', command, '--help'].filter(Boolean).join(' ');
  return { kind: 'usage', message, hint: suggestion ? `did you mean ${suggestion}?` : `see: ${help}` };
}

function createApp(nodeProcess: NodeJS.Process, terminal: Terminal): App {
  const cwd = ignoring(['ENOENT'], () => nodeProcess.cwd());
  if (cwd === undefined) {
    throw new MusterError('usage', 'The current folder no longer exists.', { hint: 'cd to your project' });
  }
  const env = withoutRepositoryVariables(nodeProcess.env);
  const ctx = {
    cwd,
    env,
    paths: resolvePaths(env),
    attended: Boolean(nodeProcess.stderr.isTTY),
    startedAt: Date.now(),
    signal: abortOnSignals(nodeProcess),
    self: [nodeProcess.execPath, ...nodeProcess.argv.slice(1, 2)] as const,
    hosts: async () => (await import('../hosts/index.ts')).hosts,
    progress: terminal.progress,
    warn: terminal.warn,
  };
  return { ctx, terminal, exitCode: 0 };
}

/** On the first run after an upgrade from a release without trust, trusts the projects that were already in use. */
async function noteUpgrade(ctx: Context): Promise<void> {
  if (fs.existsSync(ctx.paths.trustBeginning) || !fs.existsSync(ctx.paths.data)) return;
  // An unreadable state is ignored here. A command that needs the state reports it.
  await (await import('../fleet/trust/upgrade.ts')).trustEarlierProjects(ctx).catch(() => {});
}

/** Runs one command line and returns its exit code. */
export async function main(typed: string[], nodeProcess: NodeJS.Process): Promise<number> {
  const args = typed[0] === '-q' ? ['ask', ...typed.slice(1)] : typed;
  const terminal = createTerminal(nodeProcess, nodeProcess.env);
  const wanted = findCommand(args[0] === 'help' ? args[1] : args[0]);
  try {
    const app = createApp(nodeProcess, terminal);
    if (args[0] === BACKGROUND_WORD)
      return await (await import('./background.ts')).runBackground(app, args.slice(1));
    if (args[0] === BUILTIN_WORD) return await (await import('./builtin.ts')).runBuiltin(app, args.slice(1));
    if (args[0] === HOST_WORD)
      return await (await import('../hosts/serve.ts')).serveHost(app.ctx, nodeProcess, args[1] ?? '');
    await noteUpgrade(app.ctx);
    if (wanted?.asksForTrust && nodeProcess.stdin.isTTY && nodeProcess.stderr.isTTY)
      app.ctx.askTrust = (await import('../ui/trust.ts')).trustAsker(terminal);
    const program = await buildProgram(app, (entry) => entry === wanted);
    const run = () => program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
    await (wanted?.name === 'service' ? run() : keepingService(app.ctx, run));
    return Number(nodeProcess.exitCode) || app.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    if (error instanceof CommanderError && error.code === 'commander.help') return EXIT_CODES.usage;
    const problem =
      error instanceof CommanderError ? await usageProblem(error, wanted?.name) : toProblem(error);
    if (problem.kind !== 'interrupted') terminal.error(problem);
    return EXIT_CODES[problem.kind];
  } finally {
    terminal.clearProgress();
  }
}
