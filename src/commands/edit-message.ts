import { shellWord } from '../base/text/words.ts';
import type { EditMessage } from '../fleet/commit-message/choose.ts';
import type { Context } from '../fleet/context.ts';

export const EDIT_FLAG = ['-e, --edit', 'open the commit message in your editor first'] as const;

export type EditOption = { edit?: boolean };

/** What a use case is given for `--edit`. */
export function messageEditor(ctx: Context, { edit }: EditOption): EditMessage | undefined {
  if (!edit) return undefined;
  return async (name, draft, use) =>
    (await import('../ui/editor.ts')).withEditedText(ctx, {
      name: 'COMMIT_EDITMSG',
      initial: draft,
      help: [`Write the message for ${name}'s work. An empty one stops the command.`],
      use,
      recovery: (file) => `To go on from it, add: --edit -m "$(cat ${shellWord(file)})"`,
    });
}
