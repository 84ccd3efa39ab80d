/** This folder shows code, for every view: the rows of a patch, and the colours of a language. */
import type { ComponentChild } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { isCode, parseRows, type Row } from '../../../base/text/patch.ts';
import { visible } from '../../../ui/escape.ts';
import { Button } from '../ui/button.tsx';
import type { Token } from './highlight.ts';
import { drawTokens, useHighlighter } from './tokens.tsx';
import './code.css';

const ROWS_AT_ONCE = 1000;
const MAX_LINE_CHARS = 2000;
const SIGNS: Partial<Record<Row['kind'], string>> = { added: '+', removed: '−' };

type CodeProps = { row: Row; tokens: Token[] | undefined; marksCr: boolean; most: number };

function Code({ row, tokens, marksCr, most }: CodeProps) {
  const cut = row.text.length - most;
  return (
    <code data-sign={SIGNS[row.kind]}>
      {tokens ? drawTokens(tokens) : visible(row.text.slice(0, most))}
      {cut > 0 && <span class="patch-mark">{cut} more characters</span>}
      {marksCr && row.endsInCr && <span class="patch-mark">CR</span>}
    </code>
  );
}

/** The lines of a file are one stop for Tab, and the arrows move among them. */
function moveAmongLines(event: KeyboardEvent & { target: EventTarget | null }): void {
  const { key, target } = event;
  if (!(target instanceof HTMLButtonElement) || !target.matches('.patch-gutter')) return;
  const all = [...(target.closest('.patch')?.querySelectorAll<HTMLElement>('button.patch-gutter') ?? [])];
  const at = all.indexOf(target);
  const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[key] ?? -1];
  if (!next) return;
  event.preventDefault();
  for (const button of all) button.tabIndex = button === next ? 0 : -1;
  next.focus();
}

type Props = {
  rows: Row[];
  /** The file's name, which gives its language. */
  path?: string | undefined;
  /** With `uncut`, every line is shown whole, as it must be in a change that is to be approved. */
  uncut?: boolean;
  onComment?: (index: number) => void;
  /** What to show under rows, by their index. Each must have a key. */
  under?: Map<number, ComponentChild[]>;
};

export function PatchRows({ rows, path, uncut, onComment, under }: Props) {
  const [asked, setAsked] = useState(ROWS_AT_ONCE);
  const shown = useMemo(() => (uncut ? rows : rows.slice(0, asked)), [rows, asked, uncut]);
  const highlighter = useHighlighter(Boolean(path));
  const tokens = useMemo(() => highlighter?.highlightRows(shown, path ?? ''), [highlighter, shown, path]);
  const most = uncut ? Infinity : MAX_LINE_CHARS;
  // The lines are kept between renders, so that typing a comment redraws none of them.
  const lines = useMemo(() => {
    const marksCr = shown.some((row) => isCode(row) && !row.endsInCr);
    const first = shown.findIndex(isCode);
    return shown.map((row, n) => {
      const numbers = [<span data-number={row.before} />, <span data-number={row.after} />];
      return (
        <div key={n} class={`patch-row is-${row.kind}`}>
          {onComment && isCode(row) ? (
            <button
              type="button"
              class="patch-gutter"
              tabIndex={n === first ? 0 : -1}
              aria-label={`Comment on ${row.after ? `line ${row.after}` : `removed line ${row.before}`}`}
              onClick={() => onComment(n)}
              onKeyDown={moveAmongLines}
            >
              {numbers}
            </button>
          ) : (
            <span class="patch-gutter">{numbers}</span>
          )}
          <Code row={row} tokens={tokens?.get(row)} marksCr={marksCr} most={most} />
        </div>
      );
    });
  }, [shown, tokens, most, onComment]);
  const left = rows.length - shown.length;
  return (
    <div class="patch">
      {lines.flatMap((line, n) => [line, ...(under?.get(n) ?? [])])}
      {left > 0 && (
        <p class="patch-aside row">
          <Button small onClick={() => setAsked(asked + ROWS_AT_ONCE)}>
            Show more
          </Button>
          {left} more lines
        </p>
      )}
      {[...(under ?? [])].flatMap(([n, children]) => (n >= shown.length ? children : []))}
    </div>
  );
}

/** Shows a unified patch that takes no comments. */
export function Patch({ patch, ...rest }: { patch: string } & Pick<Props, 'path' | 'uncut'>) {
  return <PatchRows rows={useMemo(() => parseRows(patch), [patch])} {...rest} />;
}
