import { createInterface } from 'node:readline';
import { MusterError } from '../base/error.ts';
import type { Terminal } from './terminal.ts';

/**
 * Asks a yes-or-no question, where no is the default. With no terminal it throws, and its hint names `flag`.
 */
export async function confirm({ streams }: Terminal, question: string, flag: string): Promise<boolean> {
  if (!streams.stdin.isTTY) {
    throw new MusterError('usage', `There is no terminal to ask: ${question}`, {
      hint: `add ${flag} to go ahead`,
    });
  }
  const lines = createInterface({ input: streams.stdin, output: streams.stderr });
  return new Promise<boolean>((resolve, reject) => {
    lines.on('SIGINT', () => reject(new MusterError('interrupted', 'Interrupted.')));
    lines.on('close', () => resolve(false));
    lines.question(`${question} [y/N] `, (answer) => resolve(/^y(es)?$/i.test(answer.trim())));
  }).finally(() => lines.close());
}
