import path from 'node:path';
import { createInterface } from 'node:readline/promises';
import { EXIT_CODES } from '../base/error.ts';
import { listed } from '../base/text/words.ts';
import { listConversations } from '../coder/conversations/store.ts';
import { type Asker, CUT_SHORT, type PermissionAnswer, type TurnResult } from '../coder/events.ts';
import { runtimeFor } from '../conversation/coder-runtime.ts';
import { openDriven } from '../conversation/open.ts';
import { checkText } from '../fleet/input.ts';
import { oneLine } from '../ui/escape.ts';
import { PLAIN } from '../ui/terminal.ts';
import { createTranscript, renderQuestion } from '../ui/transcript.ts';
import {
  type App,
  answer,
  type Define,
  examples,
  JSON_FLAG,
  type JsonOption,
  reportProblems,
} from './app.ts';
import { addCoderOptions, type CoderFlags, DIRECTORY_FLAG } from './coder-options.ts';
import { pipedInput } from './piped-input.ts';
import { textArgument } from './text-argument.ts';

type Options = JsonOption &
  CoderFlags & { directory?: string; file?: string; list?: boolean; stdin?: boolean };

function readAnswer(line: string): PermissionAnswer {
  const word = line.trim().toLowerCase();
  if (/^y(es)?$/.test(word)) return 'once';
  return /^a(lways)?$/.test(word) ? 'conversation' : 'deny';
}

function askerFor({ terminal }: App, cancel: () => void): Asker {
  const { stdin, stderr } = terminal.streams;
  if (!stdin.isTTY || !stderr.isTTY) return async () => 'deny';
  return async (request, signal) => {
    const lines = createInterface({ input: stdin, output: stderr }).on('SIGINT', cancel);
    const ended = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
    const typed = await Promise.race([
      lines.question(renderQuestion(request, terminal.colours), { signal }).catch(() => ''),
      ended,
    ]);
    lines.close();
    return readAnswer(typed);
  };
}

function report(app: App, { stop, denied, problem }: TurnResult): void {
  if (denied.length > 0)
    app.terminal.warn(
      `Denied: ${listed(denied, 5)}. To allow more unasked, use --autonomy edits or full, or add an allow rule under approvals in your config.`,
    );
  if (stop === 'cancelled') app.exitCode = EXIT_CODES.interrupted;
  const message = CUT_SHORT[stop];
  reportProblems(app, [message ? { kind: 'failed', message } : problem]);
}

/** The query is the words or the file, followed by whatever was piped in. */
async function readQuery(app: App, words: string[], { file, stdin = false }: Options): Promise<string> {
  const text = await textArgument(app, words, file);
  if (file === '-') return text;
  // With no other text, the input can only be meant as the query.
  const isOnlyText = words.length === 0 && file === undefined && !app.terminal.streams.stdin.isTTY;
  const input = await pipedInput(app, stdin || isOnlyText);
  if (input.trim() === '') return text;
  return text === '' ? input : `${text}\n\n<stdin>\n${input.replace(/\n$/, '')}\n</stdin>`;
}

async function ask(app: App, cwd: string, text: string, options: Options): Promise<void> {
  const { ctx, terminal } = app;
  const { stdout, stderr } = terminal.streams;
  checkText(text, 'query');
  const runtime = await runtimeFor(ctx, cwd, options);
  const conversation = await openDriven(ctx, runtime, { ...options, cwd, driver: 'muster ask' });
  const { coder, cancel } = conversation;
  ctx.signal.addEventListener('abort', cancel);
  const words = (delta: string) => options.json || stdout.write(delta);
  coder.on(
    createTranscript(
      { words, activity: (lines) => stderr.write(lines) },
      stderr.isTTY ? terminal.colours : PLAIN,
    ),
  );
  try {
    ctx.signal.throwIfAborted();
    const result = await conversation.drive((asker) => coder.prompt(text, asker), askerFor(app, cancel));
    if (options.json) terminal.json({ conversation: coder.id, model: coder.settings.model, ...result });
    else terminal.note(`To go on: muster ask --resume ${coder.id}`);
    report(app, result);
  } finally {
    await conversation.close();
  }
}

export const define: Define = (command, app) => {
  addCoderOptions(command)
    .description(
      'Give the built-in agent one query. With no terminal, what would need asking is denied and reported. "muster -q" is the same.',
    )
    .argument('[text...]', 'the query; what is piped in is sent after it')
    .option(...DIRECTORY_FLAG)
    .option('--file <path>', 'read the query from a file, or from standard input with -')
    .option('--stdin', "read standard input to its end, even if it is slow or is a calling script's")
    .option('--list', "list the folder's conversations instead")
    .option(...JSON_FLAG)
    .action(async (words: string[], options: Options) => {
      const cwd = path.resolve(app.ctx.cwd, options.directory ?? '.');
      if (!options.list) return ask(app, cwd, await readQuery(app, words, options), options);
      answer(app, options, listConversations(app.ctx.paths, cwd), (all) =>
        all.map(({ id, updatedAt, title }) => `${id}  ${updatedAt}  ${oneLine(title)}`),
      );
    });
  examples(
    command,
    'muster ask "Why does the upload test fail?"',
    'git diff | muster ask "Review this"',
    'muster ask --autonomy edits --model ollama/qwen3 "Fix the typos in docs/"',
  );
};
