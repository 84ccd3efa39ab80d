import * as z from 'zod';
import { MusterError, toProblem } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { buildGraph, definitionsIn, findGraphify, referencesIn } from './graphify.ts';
import { type Found, grep, type Hit, mayRead, showHits } from './grep.ts';
import { defineTool, type ToolContext } from './tool.ts';
import { type WorkPath, workPath } from './work-path.ts';

const ACTIONS = ['definitions', 'references', 'outline'] as const;

type Question = { action: (typeof ACTIONS)[number]; symbol: string; within: WorkPath };

const KEYWORDS =
  'function|class|interface|type|enum|struct|trait|union|def|fn|func|fun|module|namespace|record';
const STATEMENTS = 'if|else|for|while|switch|catch|return|await|new|throw|yield|case|with|do';

/**
 * A pattern for lines that look like a definition of `name` in common languages. It is valid as both PCRE and POSIX.
 */
function definitionPattern(name: string, indent: string): string {
  const space = '[[:space:]]';
  return [
    `^${space}*([a-z()]+ +)*(${KEYWORDS})[* ]+(\\([^)]*\\) *)?${name}([^[:alnum:]_$]|$)`,
    `^${indent}([a-z]+ +)*(const|let|var|val|static|#define) +(mut +)?${name}([^[:alnum:]_$]|$)`,
    `^${name} *(:[^=]+)?=[^=]`,
    `^${space}*([][[:alnum:]_<>,*&:]+ +)*[*&]*${name}(<[^()]*>)? *\\([^;()]*\\)[^;=()]*\\{${space}*$`,
  ].join('|');
}

async function bySearch(context: ToolContext, { action, symbol, within }: Question): Promise<Found> {
  if (action === 'references')
    return grep(context, { pattern: symbol, syntax: 'fixed', within, flags: ['-w'] });
  // An outline matches only variables that are not indented, which leaves out local ones.
  const pattern =
    action === 'outline'
      ? definitionPattern('[[:alpha:]_$][[:alnum:]_$]*', '')
      : definitionPattern(symbol.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), '[[:space:]]*');
  const { hits, notes } = await grep(context, { pattern, syntax: 'perl', within });
  const statement = new RegExp(`^\\s*(${STATEMENTS})\\b`);
  return { hits: hits.filter(({ text }) => !statement.test(text)), notes };
}

async function byGraph(
  context: ToolContext,
  program: string,
  { action, symbol, within }: Question,
): Promise<Hit[]> {
  const graph = await buildGraph(context, program);
  const hits =
    action === 'references'
      ? referencesIn(graph, context.cwd, symbol)
      : definitionsIn(graph, context.cwd, action === 'outline' ? undefined : symbol);
  return hits
    .filter(({ file }) => (within.name === '.' || isInside(within.name, file)) && mayRead(context, file))
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
}

async function answer(context: ToolContext, question: Question): Promise<string> {
  const program = findGraphify(context);
  let reason = program ? 'graphify found nothing' : 'graphify is not installed';
  try {
    const hits = program ? await byGraph(context, program, question) : [];
    const caveat = question.action === 'references' ? '; it misses some uses, so search before a rename' : '';
    if (hits.length > 0) return `[by graphify${caveat}]\n${showHits({ hits, notes: [] })}`;
  } catch (error) {
    context.signal.throwIfAborted();
    reason = `graphify failed (${toProblem(error).message})`;
  }
  return `[by text search, which is approximate: ${reason}]\n${showHits(await bySearch(context, question))}`;
}

export const codeGraph = defineTool({
  name: 'code_graph',
  kind: 'search',
  description: 'Find where a symbol is defined or used, or outline the definitions in a file.',
  input: z.object({
    action: z.enum(ACTIONS),
    symbol: z.string().trim().max(200).nullish().describe('A bare name, for definitions and references'),
    path: z
      .string()
      .nullish()
      .describe('The file to outline. Otherwise where to look, by default everywhere'),
  }),
  prepare({ action, symbol, path }, context) {
    if (action === 'outline' ? !path : !symbol)
      throw new MusterError(
        'usage',
        `The action ${action} needs a ${action === 'outline' ? 'path' : 'symbol'}.`,
      );
    const within = workPath(context.cwd, path ?? '.');
    return {
      title: action === 'outline' ? `outline ${within.name}` : `find the ${action} of ${symbol}`,
      run: async () => ({ text: await answer(context, { action, symbol: symbol ?? '', within }) }),
    };
  },
});
