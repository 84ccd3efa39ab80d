import type { Command } from 'commander';
import { duration, repeatable, wholeNumber } from './app.ts';
import { EDIT_FLAG } from './edit-message.ts';

export function addIncludeOption(command: Command): Command {
  return command.option(
    '--include <path>',
    'count this file or folder as work, even if it is a secret, junk, ignored or has conflict markers (repeatable)',
    repeatable,
  );
}

/** The flags of every command that checks work against a branch. */
export function addCheckOptions(
  command: Command,
  noCache = 'run the checks and ask the reviewer again, even about the same work',
): Command {
  return addIncludeOption(command)
    .option('--into <branch>', 'the branch to land on (default: your current one)')
    .option('--check <command>', 'check with this shell command instead of those in config')
    .option('--no-check', 'run no check')
    .option('--no-cache', noCache);
}

/** The flags of the commands that land work. */
export function addLandingOptions(command: Command): Command {
  return addCheckOptions(command, 'ask the reviewer again (a landing always runs the checks)')
    .option('-m, --message <text>', 'for the commit of pending work, or of a squash (default: from the task)')
    .option(...EDIT_FLAG)
    .option('--squash', 'land all the work as one commit')
    .option('--no-squash', "keep the agent's commits, although the config says squash")
    .option(
      '--retry <n>',
      'up to n times, send the agent a failed check, or ask for a test that would settle the verdict, and check again',
      wholeNumber(0),
    )
    .option(
      '--timeout <duration>',
      'the longest wait for an agent (default: 30m for a retry or conflict)',
      duration,
    );
}
