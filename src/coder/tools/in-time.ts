import vm from 'node:vm';
import { MusterError } from '../../base/error.ts';

const SECONDS = 5;

/**
 * Puts a time limit on synchronous work with outside input, such as matching a regular expression. Only the `vm` module
 * can interrupt such work.
 */
export function inTime<T>(what: string, work: () => T, seconds = SECONDS): T {
  try {
    return vm.runInNewContext('work()', { work }, { timeout: seconds * 1000 });
  } catch (error) {
    // The timeout error comes from the other vm context, so `instanceof Error` is false for it.
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new MusterError('timeout', `${what} took more than ${seconds} s, and was stopped.`);
  }
}
