/**
 * This folder turns results into text for a terminal: tables, colours, questions and escaping. This file is
 * the terminal itself, through which commands print.
 */
import { stripVTControlCharacters } from 'node:util';
import { Chalk, type ChalkInstance } from 'chalk';
import type { Env } from '../base/env.ts';
import type { Problem } from '../base/error.ts';
import { lastLines } from '../base/text/words.ts';
import { oneLine, safeJson, visible } from './escape.ts';

export type Streams = { stdin: NodeJS.ReadStream; stdout: NodeJS.WriteStream; stderr: NodeJS.WriteStream };

export type Colours = ChalkInstance;

type Remarks = { warn(message: string): void; progress(message: string): void };

type Output = { isTTY: boolean; columns: number; write(text: string): unknown };

type Outputs = { stdout: Output; stderr: Output };

export type Terminal = ReturnType<typeof createTerminal<Streams>>;

/** A terminal that can only be written to, and that may stand in for another process's. */
export type Printer = ReturnType<typeof createTerminal<Outputs>>;

export const PLAIN: Colours = new Chalk({ level: 0 });

const MAX_QUOTED_LINES = 40;
const CLEAR_LINE = '\r\x1b[K';

function coloursFor(stream: Output, env: Env): Colours {
  const isWanted = env.FORCE_COLOR
    ? !['0', 'false'].includes(env.FORCE_COLOR)
    : stream.isTTY && env.TERM !== 'dumb';
  return new Chalk({ level: isWanted && !env.NO_COLOR ? 1 : 0 });
}

/** Answers go to stdout; progress, warnings and errors to stderr. */
export function createTerminal<Ends extends Outputs>(streams: Ends, env: Env) {
  const { stdout, stderr } = streams;
  const errorColours = coloursFor(stderr, env);
  const warned = new Set<string>();
  let hasProgress = false;
  let diverted: Remarks | undefined;

  function clearProgress(): void {
    if (hasProgress) stderr.write(CLEAR_LINE);
    hasProgress = false;
  }
  function write(stream: Output, text: string): void {
    clearProgress();
    stream.write(text);
  }

  return {
    streams,
    colours: coloursFor(stdout, env),
    clearProgress,
    /**
     * Sends warnings and progress to a command that has taken the whole screen, which a line on stderr would
     * spoil.
     */
    divert(to: Remarks | undefined): void {
      diverted = to;
    },
    /** The width in columns, or undefined when the output is piped and COLUMNS is not set. */
    width: () =>
      (stdout.isTTY && stdout.columns) || Number(/^\d+$/.exec(env.COLUMNS ?? '')?.[0]) || undefined,
    /**
     * Prints lines as they are, since they may be coloured. The caller must have escaped any text from
     * outside.
     */
    print(lines: readonly string[]): void {
      if (lines.length > 0) write(stdout, `${lines.join('\n')}\n`);
    },
    json: (value: unknown, indent = 2) => write(stdout, `${safeJson(value, indent)}\n`),
    note: (message: string) => write(stderr, `${visible(message)}\n`),
    progress(message: string) {
      if (diverted) return diverted.progress(message);
      const line = oneLine(message);
      const redraws = stderr.isTTY && env.TERM !== 'dumb';
      write(stderr, redraws ? errorColours.dim(line.slice(0, (stderr.columns || 80) - 1)) : `${line}\n`);
      hasProgress = redraws;
    },
    /** Rings the bell, and sends any `message` as a desktop notification on terminals that support OSC 9. */
    alert(message: string | undefined): void {
      const notification = `\x1b]9;${oneLine(`muster: ${message}`)}\x07`;
      const throughTmux = `\x1bPtmux;\x1b${notification}\x1b\\`;
      const shown = env.TMUX ? throughTmux : notification;
      if (stderr.isTTY) stderr.write(`\x07${message === undefined ? '' : shown}`);
    },
    warn(message: string): void {
      if (warned.has(message)) return;
      warned.add(message);
      if (diverted) diverted.warn(message);
      else write(stderr, `${errorColours.yellow('warning:')} ${visible(message)}\n`);
    },
    error({ message, output, hint }: Problem): void {
      const quoted = output?.trim()
        ? visible(stripVTControlCharacters(lastLines(output, MAX_QUOTED_LINES))).split('\n')
        : [];
      const lines = [
        `${errorColours.red.bold('error:')} ${visible(message)}`,
        ...quoted.map((line) => `  ${line}`),
        ...(hint ? [`${errorColours.cyan('hint:')} ${visible(hint)}`] : []),
      ];
      write(stderr, `${lines.join('\n')}\n`);
    },
  };
}
