/** A proposal is the change that a program asks permission to make, in whatever form the program reports it. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';

const replacement = z.object({ old_string: z.string(), new_string: z.string() });

export type Replacement = z.infer<typeof replacement>;

/** A `note` is what the program says along with its patch, such as that the patch is cut. */
export type Proposal =
  | { patch: string; note?: string }
  | { file: string; content: string }
  | { file: string; edits: Replacement[] };

const fileToolInput = z.union([
  z.object({ content: z.string() }),
  z.object({ edits: z.array(replacement) }),
  replacement.transform((edit) => ({ edits: [edit] })),
]);

/** Reads the input of a tool that writes or edits one file. Claude Code and Gemini CLI name its fields alike. */
export function proposalForFile(file: string, input: unknown): Proposal | undefined {
  const change = fileToolInput.safeParse(input).data;
  return change && { file, ...change };
}

/** Of the requests that could be the open one, gives their proposal if they all make the same. */
export function soleProposal([first, ...others]: (Proposal | undefined)[]): Proposal | undefined {
  return others.every((other) => isDeepStrictEqual(other, first)) ? first : undefined;
}
