import { MusterError, toProblem } from '../../base/error.ts';

/** The refusal to use a project's settings that the user has not trusted. */
export class UntrustedError extends MusterError {
  /** What the user would run to trust them. */
  readonly command: string;

  constructor(message: string, command: string, hint: string) {
    super('usage', message, { hint });
    this.command = command;
  }
}

/** An error's message for a place that shows no hint. A refusal starts with its way out, since the line may be cut. */
export function messageWithoutHint(error: unknown): string {
  const { message } = toProblem(error);
  return error instanceof UntrustedError ? `run ${error.command} first. ${message}` : message;
}
