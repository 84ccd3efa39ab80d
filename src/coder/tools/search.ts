import * as z from 'zod';
import { grep, showHits } from './grep.ts';
import { defineTool } from './tool.ts';
import { workPath } from './work-path.ts';

export const search = defineTool({
  name: 'search',
  kind: 'search',
  description:
    'Find the lines that match a regular expression, as FILE:LINE:TEXT. Skips ignored, binary and UTF-16 files.',
  input: z.object({
    pattern: z.string().min(1).describe('In Perl syntax. It matches within one line'),
    path: z.string().nullish().describe('A file or folder. By default the work folder'),
    glob: z.string().nullish().describe('Only these files, such as *.ts or src/**/*.{js,jsx}'),
    literal: z.boolean().nullish().describe('The pattern is plain text'),
    ignore_case: z.boolean().nullish(),
    context_lines: z.int().min(0).max(10).nullish().describe('Also show this many lines around each match'),
  }),
  prepare({ pattern, path, glob, literal, ignore_case, context_lines }, context) {
    const within = workPath(context.cwd, path ?? '.');
    const flags = [...(ignore_case ? ['-i'] : []), ...(context_lines ? [`-C${context_lines}`] : [])];
    return {
      title: `search ${within.name} for ${pattern}`,
      async run() {
        const syntax = literal ? 'fixed' : 'perl';
        return {
          text: showHits(await grep(context, { pattern, syntax, within, glob: glob ?? undefined, flags })),
        };
      },
    };
  },
});
