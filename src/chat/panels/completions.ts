/** What `/` and `@` offer for the word before the cursor. */
import { fuzzyFilter } from '@earendil-works/pi-tui';
import { walk } from '../../coder/tools/find-files.ts';
import type { Context } from '../../fleet/context.ts';
import { splitNul, tryGit } from '../../git/git.ts';
import { COMMANDS } from '../commands/index.ts';
import type { Choice } from '../commands/screen.ts';

const MAX_OFFERED = 50;
const MENTION = /(?<=^|[\s([])@(?:"([^"]{0,200})|([^\s"]{0,200}))$/;
/** A file whose name has one of these characters can't be written after an @, so it is not offered. */
const UNMENTIONABLE = /["\p{Cc}]/u;

/** A choice's value replaces `typed`. */
type Completion = { typed: string; choices: Choice<string>[] };

export const commandChoices = (): Choice<string>[] =>
  COMMANDS.map(({ name, args, summary }) => {
    const value = `/${name}`;
    return { label: args ? `${value} ${args}` : value, detail: summary, value };
  });

async function projectFiles({ env, signal }: Context, cwd: string): Promise<string[]> {
  const ran = await tryGit({ cwd, env }, ['ls-files', '-zco', '--exclude-standard']);
  const names = ran.code === 0 ? [...new Set(splitNul(ran.stdout))] : (await walk(cwd, signal)).names;
  return names.filter((name) => !UNMENTIONABLE.test(name)).sort((a, b) => a.length - b.length);
}

/**
 * Ranks the files for a query. A name that holds the query as typed comes before one that only has its
 * letters.
 */
function bestFiles(files: string[], query: string): string[] {
  const lower = query.toLowerCase();
  const holding = files.filter((file) => file.toLowerCase().includes(lower));
  const inName = holding.filter((file) =>
    file
      .slice(file.lastIndexOf('/') + 1)
      .toLowerCase()
      .includes(lower),
  );
  const loose = holding.length < MAX_OFFERED ? fuzzyFilter(files, query, (file) => file) : [];
  const exact = holding.filter((file) => file === query);
  return [...new Set([...exact, ...inName, ...holding, ...loose])].slice(0, MAX_OFFERED);
}

/**
 * Makes a function that completes the text before the cursor. Each new `@` reads the list of files again, and
 * `onFiles` is called when that is done.
 */
export function createCompleter(ctx: Context, cwd: () => string, onFiles: () => void) {
  let files: string[] = [];
  let isInMention = false;

  async function readFiles(): Promise<void> {
    files = await projectFiles(ctx, cwd()).catch(() => []);
    onFiles();
  }

  return (before: string, isFirstLine: boolean): Completion | undefined => {
    const mention = MENTION.exec(before);
    if (mention && !isInMention) void readFiles();
    isInMention = mention !== null;
    if (isFirstLine && /^\/\S*$/.test(before))
      return {
        typed: before,
        choices: fuzzyFilter(commandChoices(), before.slice(1), ({ value }) => value.slice(1)),
      };
    if (!mention) return undefined;
    const choices = bestFiles(files, mention[1] ?? mention[2] ?? '').map((file) => ({
      label: file,
      value: /\s/.test(file) ? `@"${file}"` : `@${file}`,
    }));
    return { typed: mention[0], choices };
  };
}
