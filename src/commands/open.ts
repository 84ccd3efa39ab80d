import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { placeToVisit } from '../fleet/session/visit.ts';
import { findFolderEditor, openFolder } from '../ui/editor.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { type Define, examples } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument(...NAME_ARGUMENT)
    .option('--editor <command>', "the editor (default: VISUAL, EDITOR, one on your desktop, or git's)")
    .action(async (name: string | undefined, options: { editor?: string }) => {
      const { ctx, terminal } = app;
      const { cwd } = placeToVisit(ctx, await findAgent(ctx, await nameOrHere(app, name)));
      // An editor's other windows would inherit the agent's variables, so it gets the user's own.
      const place = { cwd, env: ctx.env };
      const editor = await findFolderEditor(place, options.editor);
      if (!editor.isWindowed && options.editor === undefined && !terminal.streams.stdin.isTTY) {
        throw new MusterError('usage', `The editor, ${editor.command}, needs a terminal.`, {
          hint: 'name one that has its own window, such as: --editor code',
        });
      }
      await openFolder(place, editor);
    });
  examples(command, 'muster open sarah', 'muster open sarah --editor zed');
};
