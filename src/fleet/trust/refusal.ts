import { MusterError } from '../../base/error.ts';

/** The refusal to use a project's settings that the user has not trusted. */
export class UntrustedError extends MusterError {
  /** What the user would run to trust them. */
  readonly command: string;

  constructor(message: string, command: string, hint: string) {
    super('usage', message, { hint });
    this.command = command;
  }
}
