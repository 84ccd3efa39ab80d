import { MusterError, toProblem } from '../../base/error.ts';

/** The refusal to use a project's settings that the user has not trusted. */
export class UntrustedError extends MusterError {
  /** The command with which the user can trust the settings. */
  readonly command: string;

  constructor(message: string, command: string, hint: string) {
    super('usage', message, { hint });
    this.command = command;
  }
}

/**
 * Returns an error's message for output that shows no hint. For a refusal, the command that gives trust comes first,
 * because the line may be cut short.
 */
export function messageWithoutHint(error: unknown): string {
  const { message } = toProblem(error);
  return error instanceof UntrustedError ? `run ${error.command} first. ${message}` : message;
}
