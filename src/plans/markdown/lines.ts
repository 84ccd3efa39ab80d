/**
 * Splits a Markdown or plain task file into lines, and gives each its role. No pattern here backtracks over a line,
 * so the time is linear in the file's size.
 */

import { stripVTControlCharacters } from 'node:util';
import { lineFault } from '../draft.ts';

type Box = 'open' | 'ticked' | 'begun';

export type Line = {
  number: number;
  indent: number;
  /** The line without its indent. */
  text: string;
  /** `code` is the role of every line of a fenced block but the first. */
  role: 'blank' | 'heading' | 'underline' | 'item' | 'prose' | 'code';
  /** An item's text after its bullet and box. */
  body: string;
  /** The number of an item in a numbered list. */
  ordinal?: string | undefined;
  box?: Box | undefined;
  /** Kiro marks an optional task with a star after its box. */
  isOptional?: boolean;
  /** The item is ticked, or wholly struck through. */
  done: boolean;
};

const BULLET =
  /^(?:(?:[-*+–—]|\(?(?:\d{1,9}(?:\.\d{1,3}){0,3}|[a-z]|[ivx]{2,5})[.)])(?:\s+|$|(?=\[.?\]))|[•◦▪■●○‣·\uf0b7]\s*)/i;
const BOX = /^(?:\[(\s{0,2}|\s?[x✓✔✅]\ufe0f?\s?|[-~/])\](?!\()|([☐⬜☑☒✅✓✔])\ufe0f?)(\\?\*(?=\s))?\s*/i;
const FENCE = /^(?:`{3,}(?!`)(?!.*`)|~{3,})/;
/** `#12` is a ticket, not a comment. */
const HEADING = /^(?:#(?!\d)|\/\/)/;
const TAB_WIDTH = 4;

/** Kiro writes `[-]` for a task in progress, and `[~]` for one that it has queued. Obsidian writes `[/]`. */
function boxOf(mark: string): Box {
  if (/^[\s☐⬜~]*$/.test(mark)) return 'open';
  return mark === '-' || mark === '/' ? 'begun' : 'ticked';
}

export function classify(text: string): Omit<Line, 'number' | 'indent' | 'text'> {
  const plain = { body: text, done: false };
  if (text === '') return { ...plain, role: 'blank' };
  if (/^[-=*_]{3}[-=*_]*$/.test(text.replaceAll(' ', ''))) return { ...plain, role: 'underline' };
  if (HEADING.test(text)) return { ...plain, role: 'heading' };
  const rest = text.replace(BULLET, '');
  const [written = '', inBrackets, symbol, star] = BOX.exec(rest) ?? [];
  const body = rest.slice(written.length);
  if (body === text) return { ...plain, role: 'prose' };
  // A remark may follow if the strike takes in the task's id. Otherwise what follows may be the new wording.
  const isStruck = /^~~[^~]+~~$|^~~T\d{3}[^~]*~~/.test(body);
  const box = written ? boxOf(inBrackets ?? symbol ?? '') : undefined;
  const [ordinal] = /\d+(?:\.\d+)*/.exec(text.slice(0, text.length - rest.length)) ?? [];
  return {
    role: 'item',
    body,
    ordinal,
    box,
    isOptional: star !== undefined,
    done: isStruck || box === 'ticked',
  };
}

/** The number of lines that the front matter takes, with its two marks. */
export function frontMatterLength(lines: string[]): number {
  const mark = lines[0]?.trimEnd();
  const first = lines.find((line, n) => n > 0 && line.trim() !== '') ?? '';
  if ((mark !== '---' && mark !== '+++') || !/^[\w-]+ ?[:=]/.test(first)) return 0;
  return lines.findIndex((line, n) => n > 0 && line.trimEnd() === mark) + 1;
}

function withoutLastComment(text: string): string {
  const start = text.endsWith('-->') ? text.lastIndexOf('<!--') : -1;
  return start < 0 ? text : text.slice(0, start).trimEnd();
}

/** Front matter and HTML comments are left out. */
export function readLines(file: string, source: string): Line[] {
  // Text that was copied from a terminal or a web page may contain colour codes and no-break spaces.
  const raw = stripVTControlCharacters(source)
    .replaceAll('\u00a0', ' ')
    .split(/\r\n?|[\n\u2028\u2029]/);
  const skipped = frontMatterLength(raw);
  const lines: Line[] = [];
  let block: { end: string; number: number } | undefined;
  let depth = 0;
  for (const [n, line] of raw.entries()) {
    if (n < skipped) continue;
    const number = n + 1;
    const margin = line.slice(0, line.length - line.trimStart().length);
    const indent = margin.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
    let text = line.trim();
    if (block && block.end !== '-->') {
      // People quote Markdown, fences and all, in a fence of the same length. One that names a language closes nothing.
      if (text.startsWith(block.end)) depth += /^(`+|~+) ?\w+$/.test(text) ? 1 : -1;
      if (depth === 0) block = undefined;
      lines.push({ number, indent, text, role: 'code', body: text, done: false });
      continue;
    }
    if (text.startsWith('<!--')) block ??= { end: '-->', number };
    if (block) {
      const end = text.indexOf('-->');
      if (end < 0) continue;
      block = undefined;
      text = text.slice(end + 3).trim();
      if (text === '') continue;
    }
    text = withoutLastComment(text);
    const entry = { number, indent, text, ...classify(text) };
    const [fence] = FENCE.exec(entry.body) ?? [];
    if (fence) block = { end: fence, number };
    depth = fence ? 1 : 0;
    lines.push(entry);
  }
  if (block)
    throw lineFault(file, block.number, 'what starts here is never closed.', `end it with ${block.end}`);
  return lines;
}
