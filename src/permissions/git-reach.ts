/**
 * Decides which git commands touch only a worktree's own files, index and branch. All worktrees share the other
 * branches, the tags, the stash, the config and the hooks. A subcommand that isn't known here, such as an alias, may
 * change any of them.
 */
import type { Arg } from './shell-words.ts';

type GitCall = {
  /** The index of the subcommand among the words. It is past the last word if there is no subcommand. */
  subcommand: number;
  /** The values of `-C`, in order. */
  folders: { arg: Arg; index: number }[];
  /** Why the options before the subcommand may let git reach outside the worktree, if they do. */
  doubt?: string | undefined;
};

const KEEPS_TO_WORKTREE = new Set(
  (
    'add am annotate apply archive blame cat-file check-attr check-ignore check-ref-format checkout-index cherry ' +
    'cherry-pick clean clone commit commit-tree count-objects describe diff diff-files diff-index diff-tree ' +
    'for-each-ref format-patch fsck grep hash-object help log ls-files ls-remote ls-tree merge merge-base merge-file ' +
    'merge-tree mv name-rev patch-id range-diff read-tree reset restore rev-list rev-parse revert rm shortlog show ' +
    'show-branch show-ref status update-index var verify-commit verify-tag version whatchanged write-tree'
  ).split(' '),
);

/** Matches the `git -c` settings that can name neither a command nor a path. */
const HARMLESS_SETTING =
  /^((user|color|advice|log|status|grep|blame)\.[\w.]+=|(commit\.gpgsign|core\.(quotepath|autocrlf|filemode)|diff\.(renames|algorithm|noprefix)|merge\.conflictstyle|rebase\.autosquash)=|(core\.(pager|editor)|sequence\.editor|pager\.\w+)=(cat|true|false|:|)$)/i;

const HARMLESS_OPTION = /^(-[pPvh]|--(no-pager|paginate|no-optional-locks|literal-pathspecs|version|help))$/;

const LISTING_FLAG =
  /^(-[arvil]+|-n\d*|--(all|remotes|verbose|list|show-current|(no-)?(color|column|contains|merged|abbrev)|points-at|sort|format)(=.*)?)$/s;
const TAKES_PATTERNS = /^(-[arvi]*l[arvi]*|--(list|(no-)?(contains|merged)|points-at))(=|$)/;

const REVISION = /^(HEAD|@|[0-9a-f]{7,40})$|[~^]\d*$/;

const operandsOf = (args: string[]) => args.filter((arg) => !arg.startsWith('-'));

const startsWith =
  (...verbs: string[]) =>
  (args: string[]) =>
    verbs.includes(operandsOf(args)[0] ?? '');

function onlyLists(args: string[]): boolean {
  const rest = args.filter((_, n) => !/^--(sort|format)$/.test(args[n - 1] ?? ''));
  const hasOnlyListingFlags = rest.every((arg) => !arg.startsWith('-') || LISTING_FLAG.test(arg));
  return (
    hasOnlyListingFlags && (operandsOf(rest).length === 0 || rest.some((arg) => TAKES_PATTERNS.test(arg)))
  );
}

/**
 * Whether a `git checkout` leaves the agent off other branches. On another branch, its commits would move that branch.
 */
function staysOffOtherBranches(args: string[], isFile: (name: string) => boolean): boolean {
  const dashes = args.indexOf('--');
  const before = dashes < 0 ? args : args.slice(0, dashes);
  if (before.some((arg) => /^(-[a-zA-Z]*[bBt]|--(or|tr)|-$)/.test(arg))) return false;
  const operands = operandsOf(before);
  const namesPaths = (dashes >= 0 && dashes < args.length - 1) || operands.length > 1;
  if (namesPaths || before.some((arg) => /^--(detach|ours|theirs)$/.test(arg))) return true;
  return operands.every((name) => REVISION.test(name) || /^\.(\/|$)|\/$|\*/.test(name) || isFile(name));
}

function rebasesOwnBranch(args: string[]): boolean {
  if (args.some((arg) => /^(-[a-zA-Z]*x|--(ex|up))/.test(arg) && !arg.startsWith('-X'))) return false;
  const operands = operandsOf(
    args.filter((_, n) => !/^(--onto|-[sX]|--strategy(-option)?)$/.test(args[n - 1] ?? '')),
  );
  return operands.length <= (args.includes('--root') ? 0 : 1);
}

function readsConfig(args: string[]): boolean {
  const operands = operandsOf(args);
  const flags = args.filter((arg) => arg.startsWith('-'));
  if (
    !flags.every((flag) =>
      /^(-[lz]|--(get[\w-]*|list|local|show-\w+|name-only|bool|int|type=\w+))$/.test(flag),
    )
  )
    return false;
  return (
    flags.some((flag) => /^(-l|--list|--get)/.test(flag)) ||
    /^(get|list)$/.test(operands[0] ?? '') ||
    (operands.length === 1 && operands[0]?.includes('.') === true)
  );
}

/** For each of these subcommands, a function says whether its arguments keep it within the worktree. */
const DEPENDS_ON_ARGUMENTS = new Map<string, typeof staysOffOtherBranches>([
  ['bisect', (args) => args[0] !== 'reset' || args.length === 1],
  ['branch', onlyLists],
  ['checkout', staysOffOtherBranches],
  ['config', readsConfig],
  ['init', (args) => args.every((arg) => /^([^-]|-[qb]$|--(quiet|initial-branch))/.test(arg))],
  ['lfs', startsWith('ls-files', 'status', 'version', 'track', 'untrack', 'checkout')],
  ['notes', startsWith('', 'list', 'show')],
  ['rebase', rebasesOwnBranch],
  ['reflog', (args) => !startsWith('expire', 'delete', 'drop', 'write')(args)],
  ['remote', startsWith('', 'show', 'get-url')],
  ['stash', (args) => /^(list|show)$/.test(args[0] ?? '')],
  ['submodule', startsWith('', 'status', 'summary')],
  ['switch', (args) => args.includes('--detach') || args.includes('-d')],
  ['symbolic-ref', (args) => operandsOf(args).length === 1 && !args.some((arg) => /^(-q?d|--d)/.test(arg))],
  ['tag', onlyLists],
  ['worktree', startsWith('list')],
]);

/** Whether a call, from its subcommand on, may discard changes anywhere in the checkout, wherever in it git runs. */
export function discardsEverywhere([subcommand, ...args]: Arg[]): boolean {
  const isForced = ({ lead }: Arg) =>
    /^(--hard|:\/|:\(top)/.test(lead) ||
    (subcommand?.text !== 'clean' && /^(-f|--force|--discard-changes)$/.test(lead));
  return /^(reset|checkout|switch|restore|clean|rm)$/.test(subcommand?.text ?? '') && args.some(isForced);
}

/** Reads the options that come before the subcommand. */
export function readGitCall(words: Arg[]): GitCall {
  const call: GitCall = { subcommand: 1, folders: [] };
  for (let option = words[1]; option?.lead.startsWith('-'); option = words[call.subcommand]) {
    const value = words[call.subcommand + 1];
    const takesValue = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/.test(option.text ?? '');
    if (option.text === '-C' && value) call.folders.push({ arg: value, index: call.subcommand + 1 });
    else if (option.text === '-c') {
      if (!HARMLESS_SETTING.test(value?.text ?? ''))
        call.doubt = `the setting ${value?.lead} may make git do anything`;
    } else if (!HARMLESS_OPTION.test(option.text ?? ''))
      call.doubt = `git ${option.lead} may lead it outside the worktree`;
    call.subcommand += takesValue ? 2 : 1;
  }
  return call;
}

/** `words` start with the subcommand. `isFile` says whether a name is a file where git runs. */
export function keepsToWorktree([subcommand, ...args]: Arg[], isFile: (name: string) => boolean): boolean {
  if (!subcommand) return true;
  const name = subcommand.text ?? '';
  if (KEEPS_TO_WORKTREE.has(name)) return true;
  const dashes = args.findIndex(({ text }) => text === '--');
  // A word that is only known when it runs could be any flag, unless it comes after `--`.
  const texts = args.map(({ text, values }, n) =>
    dashes >= 0 && n > dashes ? '.' : (text ?? (values?.length === 1 ? values[0] : undefined)),
  );
  return (
    texts.every((text) => text !== undefined) && (DEPENDS_ON_ARGUMENTS.get(name)?.(texts, isFile) ?? false)
  );
}
