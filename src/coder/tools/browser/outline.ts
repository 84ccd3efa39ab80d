/** Renders a page's accessibility tree as indented lines, with a short reference (a ref) on each element. */
import * as z from 'zod';
import { clip, oneLine } from '../bounds.ts';

const MAX_TEXT_CHARS = 1000;
const MAX_INDENT = 20;
const STATES = ['checked', 'disabled', 'expanded', 'invalid', 'pressed', 'selected', 'level'];

const elementSchema = z.looseObject({
  role: z.string(),
  ref: z.string().optional(),
  name: z.string().optional(),
  text: z.string().optional(),
  url: z.string().optional(),
  placeholder: z.string().optional(),
  get children() {
    return z.array(z.union([z.string(), elementSchema])).optional();
  },
});

export const treeSchema = z.array(z.union([z.string(), elementSchema]));

type Tree = z.infer<typeof treeSchema>;

/**
 * Hands out refs. An element keeps its ref while it exists, and no ref is reused, so an old ref can't select the wrong
 * element.
 */
export class Refs {
  private count = 0;
  private ours = new Map<string, string>();

  /** Returns Playwright's own name for an element of the latest outline. */
  resolve(ref: string): string | undefined {
    return [...this.ours].find(([, ours]) => ours === ref)?.[0];
  }

  forget(): void {
    this.ours.clear();
  }

  outline(tree: Tree, hide: (text: string) => string): string {
    const before = this.ours;
    this.ours = new Map();
    const shown = (text: string) => clip(oneLine(hide(text)), MAX_TEXT_CHARS);
    const refFor = (theirs: string) => {
      const ref = before.get(theirs) ?? `e${++this.count}`;
      this.ours.set(theirs, ref);
      return ref;
    };
    const lines: string[] = [];

    function add(node: Tree[number], depth: number): void {
      const bullet = `${'  '.repeat(Math.min(depth, MAX_INDENT))}-`;
      if (typeof node === 'string') return void lines.push(`${bullet} ${shown(node)}`);
      const { role, ref, name, text, url, placeholder, children = [] } = node;
      const isWrapper = role === 'generic' && !name && !text && !node.cursor;
      if (!isWrapper) {
        const words = [
          bullet,
          role,
          name && JSON.stringify(shown(name)),
          ref && `[${refFor(ref)}]`,
          ...STATES.map(
            (state) => node[state] && `[${state}${node[state] === true ? '' : `=${node[state]}`}]`,
          ),
          placeholder && `[placeholder=${shown(placeholder)}]`,
          url && `-> ${shown(url)}`,
        ];
        lines.push(words.filter(Boolean).join(' ') + (text ? `: ${shown(text)}` : ''));
      }
      for (const child of children) add(child, isWrapper ? depth : depth + 1);
    }

    for (const node of tree) add(node, 0);
    return lines.join('\n');
  }
}
