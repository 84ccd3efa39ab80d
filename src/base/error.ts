/**
 * This folder has what every layer uses: errors, files, processes, locks and wording. This file is the error type,
 * and the plain data that an error becomes in a result.
 */

export const EXIT_CODES = {
  failed: 1,
  usage: 2,
  conflict: 3,
  check: 4,
  timeout: 5,
  interrupted: 130,
} as const;

export type ErrorKind = keyof typeof EXIT_CODES;

/** What became of the command that failed, each with the sentence that says so at the end of the message. */
export const OUTCOMES = {
  'nothing-changed': 'Nothing was changed.',
  'nothing-landed': 'Nothing was landed.',
  'nothing-pushed': 'Nothing was pushed.',
  'left-as-is': 'It was left as it is.',
} as const;

export type ErrorOutcome = keyof typeof OUTCOMES;

type Details = {
  /** The next step that the user can take. */
  hint?: string | undefined;
  /** What another program printed, shown under the message. */
  output?: string | undefined;
  /** The paths that the error is about. */
  files?: string[] | undefined;
};

/** An error as plain data, for results that report on several things. */
export type Problem = Details & {
  kind: ErrorKind;
  /** The whole text: what went wrong, followed by the sentence for the outcome, if there is one. */
  message: string;
  outcome?: ErrorOutcome | undefined;
  /** The message without the sentence for the outcome. It is present only when `outcome` is. */
  reason?: string | undefined;
};

type ErrorOptions = Details & { outcome?: ErrorOutcome | undefined; cause?: unknown };

/** A failure that muster can explain. Its parts are kept apart, so that no caller has to edit its message. */
export class MusterError extends Error {
  readonly kind: ErrorKind;
  /** The two parts of the message, if it ends with an outcome. */
  readonly parts: { outcome: ErrorOutcome; reason: string } | undefined;
  readonly details: Details;

  constructor(kind: ErrorKind, reason: string, { cause, outcome, ...details }: ErrorOptions = {}) {
    super(outcome ? `${reason} ${OUTCOMES[outcome]}` : reason, { cause });
    this.kind = kind;
    this.parts = outcome && { outcome, reason };
    this.details = details;
  }
}

export function toProblem(error: unknown): Problem {
  if (error instanceof MusterError)
    return { kind: error.kind, message: error.message, ...error.details, ...error.parts };
  if (error instanceof Error && error.name === 'AbortError') {
    return { kind: 'interrupted', message: 'Interrupted.' };
  }
  const hint = errorCode(error) === 'ENOSPC' ? 'free some disk space, then run the command again' : undefined;
  return { kind: 'failed', message: error instanceof Error ? error.message : String(error), hint };
}

export const toError = ({ kind, message, reason = message, ...options }: Problem) =>
  new MusterError(kind, reason, options);

export const problemText = ({ message, hint }: Problem) => (hint ? `${message}\nhint: ${hint}` : message);

/** The `code` of a system error, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** The last error in a chain of causes. */
export const rootCause = (error: unknown): unknown =>
  error instanceof Error && error.cause ? rootCause(error.cause) : error;

/** Runs `action` and gives undefined if it fails with one of the system error `codes`. */
export function ignoring<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}
