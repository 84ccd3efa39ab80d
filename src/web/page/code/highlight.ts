/** Highlights the syntax of code. This file is loaded only when it is needed, because the grammars are large. */
import { common, createLowlight } from 'lowlight';
import { isCode, type Row } from '../../../base/text/patch.ts';

export type Token = { text: string; classes: string };

/** Code past these limits is left plain, because some grammars take quadratic time. */
const MOST = { lineChars: 400, blockRows: 300, ms: 400 };

const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

function tokensByLine(language: string, code: string): Token[][] {
  const lines: Token[][] = [[]];
  function walk(node: Node, classes: string): void {
    if (node.type === 'element')
      for (const child of node.children) walk(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    node.value.split('\n').forEach((text, n) => {
      if (n > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ text, classes });
    });
  }
  for (const node of lowlight.highlight(language, code).children) walk(node, '');
  return lines;
}

/** Highlights a code block of a model's reply. It gives undefined for a block that is to be left plain. */
export function highlightBlock(code: string, language: string): Token[][] | undefined {
  const lines = code.split('\n');
  const isSmall = lines.length <= MOST.blockRows && lines.every(({ length }) => length <= MOST.lineChars);
  return isSmall && lowlight.registered(language) ? tokensByLine(language, code) : undefined;
}

/** Each side of each hunk is read as one text, so that a comment or string can span lines. */
export function highlightRows(rows: readonly Row[], path: string): Map<Row, Token[]> {
  const tokens = new Map<Row, Token[]>();
  const language = /\w+$/.exec(path.slice(-20))?.[0] ?? '';
  if (!lowlight.registered(language)) return tokens;
  const blocks: Row[][] = [];
  for (const row of rows) {
    if (row.kind === 'hunk' || blocks.at(-1)?.length === MOST.blockRows) blocks.push([]);
    if (isCode(row) && row.text.length <= MOST.lineChars) blocks.at(-1)?.push(row);
  }
  const deadline = performance.now() + MOST.ms;
  for (const block of blocks) {
    if (performance.now() > deadline) break;
    for (const other of ['added', 'removed']) {
      const side = block.filter(({ kind }) => kind !== other);
      const lines = tokensByLine(language, side.map(({ text }) => text).join('\n'));
      for (const [n, row] of side.entries()) tokens.set(row, lines[n] ?? []);
    }
  }
  return tokens;
}
