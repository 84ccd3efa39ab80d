/** Syntax colours for a code block whose fence names its language. */
import { common, createLowlight } from 'lowlight';
import type { Colours } from '../../ui/terminal.ts';
import type { Paint } from './text.ts';

/**
 * Code with a longer line is not highlighted, because some grammars take quadratic time in the length of a
 * line.
 */
const MAX_LINE_CHARS = 300;

/** The highlight.js scopes that get each colour. */
const SCOPES = {
  dim: ['comment', 'quote', 'meta'],
  magenta: ['keyword', 'selector-tag', 'name'],
  green: ['string', 'regexp', 'addition'],
  yellow: ['number', 'literal', 'symbol'],
  blue: ['title', 'section'],
  cyan: ['built_in', 'type', 'attr', 'attribute', 'selector-class', 'variable'],
  red: ['deletion'],
} as const;
const COLOUR_OF = new Map(
  (Object.keys(SCOPES) as (keyof typeof SCOPES)[]).flatMap((colour) =>
    SCOPES[colour].map((scope) => [`hljs-${scope}`, colour]),
  ),
);

type Lowlight = ReturnType<typeof createLowlight>;
type Node = ReturnType<Lowlight['highlight']>['children'][number];

/** The highlighter is made at the first code block, so that it doesn't slow the chat's start. */
let lowlight: Lowlight | undefined;

function painted(node: Node, colours: Colours, outer: Paint): string {
  // chalk closes a style at the end of each line, so the painted text can safely be split into lines.
  if (node.type === 'text') return outer(node.value);
  if (node.type !== 'element') return '';
  const colour = COLOUR_OF.get(String([node.properties.className].flat()[0]));
  return node.children.map((child) => painted(child, colours, colour ? colours[colour] : outer)).join('');
}

export function highlight(code: string, fence: string | undefined, colours: Colours): string[] {
  const lines = code.split('\n');
  const [language = ''] = (fence ?? '').split(/\s/, 1);
  if (language && colours.level > 0 && lines.every(({ length }) => length <= MAX_LINE_CHARS)) {
    lowlight ??= createLowlight(common);
    if (lowlight.registered(language)) {
      const { children } = lowlight.highlight(language, code);
      return children
        .map((node) => painted(node, colours, String))
        .join('')
        .split('\n');
    }
  }
  return lines.map((line) => colours.yellow(line));
}
