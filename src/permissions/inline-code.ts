/** Scans a script that is given on the command line, as to `node -e`, or on standard input, for what it may reach. */

type CodeFindings = {
  /** The strings in the script that may be paths. */
  paths: string[];
  /** Why the script may reach more than those paths, if it may. */
  doubt?: string | undefined;
};

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python|perl|ruby|php|lua|rscript)$/;

const STARTS_PROGRAMS =
  /\b(child_process|subprocess|execa|Open3|pty\.spawn|Bun\.(spawn|\$)|Deno\.(run|Command))|\bos\.(system|exec|spawn|popen|kill)|\b(system|popen|shell_exec|passthru|killpg|process\.kill)\s*[("']|\bfrom os import\b/;

const FINDS_FOLDERS =
  /\b(homedir|tmpdir|expanduser|expandvars|gettempdir|chdir|pardir|HOME|TMPDIR|XDG_\w+|MUSTER_\w+)\b|\b(Path|Dir)\.home\b|\.parents?\b(?!\w)|\b(rm\w*|\w*dir\w*|walk|Path|glob)\(["']\/["']|dirname\((process\.cwd|os\.getcwd)/;

/** Matches the syntax for running a command that is specific to each of these languages. */
const OWN_WAYS = new Map([
  ['awk', /(?<!\|)\|&?\s*(getline|")|ENVIRON/],
  ['perl', /`|\b(qx|exec|kill)\b/],
  ['ruby', /`|%x|\b(exec|spawn|kill)\b/],
  ['php', /`|\bexec\b/],
]);

export const runsInput = (program: string) => INTERPRETER.test(program);

/** sed's `r` and `w` commands name a file, up to the end of the line, and `e` runs a command. */
function readSed(script: string): CodeFindings {
  const commands = script.replace(
    /([sy])([^\w\s\\])(?:\\.|(?!\2)[^\\\n])*\2(?:\\[\s\S]|(?!\2)[^\\\n])*\2[gpiImM\d]*|\/(?:\\.|[^/\\\n])*\/I?|[aic][\\ ](?:\\[\s\S]|[^\\\n])*|([rRwW].*)/g,
    (_match, _command, _delimiter, file) => file ?? ';',
  );
  const files = [...commands.matchAll(/[rRwW]\s*(.*)/g)];
  return {
    paths: files.map(([, file = '']) => file),
    doubt: commands.replace(/[rRwW].*/g, '').includes('e') ? 'runs other commands' : undefined,
  };
}

export function readCode(program: string, code: string): CodeFindings {
  if (/^g?sed$/.test(program)) return readSed(code);
  // Only the start of each string is taken, since quotes can't be paired without parsing the language.
  const paths = [...code.matchAll(/["'`](?:[<>]+ ?|file:\/\/)?([^\s"'`]+)/g)].map(([, text = '']) => text);
  const ownWay = OWN_WAYS.get(program.replace(/^[gm]awk$/, 'awk'));
  const bare = code.replace(/"(?:\\.|[^"\\\n])*"/g, '""');
  if (STARTS_PROGRAMS.test(code) || ownWay?.test(bare))
    return { paths, doubt: 'runs or ends other programs' };
  return { paths, doubt: FINDS_FOLDERS.test(code) ? 'works out folders by itself' : undefined };
}
