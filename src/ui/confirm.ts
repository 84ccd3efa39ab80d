import { createInterface } from 'node:readline';
import { MusterError } from '../base/error.ts';
import { oneLine } from './escape.ts';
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
  return /^y(es)?$/i.test(await askLine(streams, `${question} [y/N] `));
}

/** Asks for one of `choices`, again after a wrong answer. An empty answer chooses none. */
export async function chooseOne(
  { streams }: Terminal,
  question: string,
  choices: string[],
): Promise<string | undefined> {
  for (;;) {
    const prompt = `${question} [${oneLine(choices.join(', '))}; Enter for none] `;
    const answer = (await askLine(streams, prompt)).toLowerCase();
    if (answer === '') return undefined;
    if (choices.includes(answer)) return answer;
  }
}

/** Gives the line that is typed, trimmed. The end of input gives an empty one. */
function askLine(streams: Terminal['streams'], prompt: string): Promise<string> {
  const lines = createInterface({ input: streams.stdin, output: streams.stderr });
  return new Promise<string>((resolve, reject) => {
    lines.on('SIGINT', () => reject(new MusterError('interrupted', 'Interrupted.')));
    lines.on('close', () => resolve(''));
    lines.question(prompt, (answer) => resolve(answer.trim()));
  }).finally(() => lines.close());
}
