/** Finds a commit's subject in the words of a task. */

const SUBJECT_LENGTH = 72;
/** A clause that is shorter than this says too little to stand alone. */
const SHORTEST_CLAUSE = 24;
/** No subject comes from further into a line than this, which bounds the work on a huge one. */
const MOST_READ = 1000;

const MARKUP = /^(?:#{1,6} +|> *|[-*+] +|\d{1,3}[.)] +|\[[ xX]\] +)+/;
const LABEL = '(?:task|title|goal|summary|description|overview|context|background|problem|instructions|todo)';
/** A rule, a lone tag, or a heading that could stand over any task. */
const SAYS_NOTHING = new RegExp(`^(?:${LABEL}:?|</?[\\w-]+>|<!--.*|[^\\p{L}\\p{N}]*)$`, 'iu');
const OPENING = new RegExp(
  `^(?:${LABEL}: +|(?:hi|hey|hello)[,!] +|please,? +|(?:can|could|would) you +|I(?: want| need|(?:'d| would) like) you to +)+`,
  'i',
);
const SENTENCE_END = /(?<!\b(?:e\.g|i\.e|etc|vs|cf|approx|no)|\.)[.!?](?= +[\p{Lu}`"'#]|$)|[。！？]/u;
const CLAUSE_START =
  /[,;:] | [-–—] | \(|[，、；]| (?=(?:so|because|since|which|when|whenever|while|where|and|but|by|using|instead|without) )/g;
const DANGLING =
  /(?:[,;:]| +(?:a|an|the|to|of|in|on|at|for|from|with|by|as|and|or|but|that|if|is|are|its|their|not|into))+$/i;

const plain = (line: string) =>
  line
    .slice(0, MOST_READ)
    .trim()
    .replace(MARKUP, '')
    .replace(/(?<!\S)\*\*(\S[^*]*)\*\*/g, '$1')
    .replace(/\s+/g, ' ');

const fits = (text: string) => [...text].length <= SUBJECT_LENGTH;

const isBalanced = (text: string) =>
  text.split('`').length % 2 === 1 &&
  text.split('"').length % 2 === 1 &&
  text.split('(').length === text.split(')').length;

/** Ends a sentence that is too long after a clause, or else after a word, and never inside quotes or brackets. */
function shorten(sentence: string): string {
  const room = [...sentence].slice(0, SUBJECT_LENGTH).join('');
  const longestBefore = (mark: RegExp) =>
    [...sentence.matchAll(mark)]
      .filter(({ index }) => index <= room.length)
      .map(({ index }) => sentence.slice(0, index).replace(DANGLING, ''))
      .findLast((start) => start.length >= SHORTEST_CLAUSE && isBalanced(start));
  return longestBefore(CLAUSE_START) ?? longestBefore(/ /g) ?? room.trimEnd();
}

/** The index of the first line that says something, passing over front matter and code. It is -1 if there is none. */
function findOpeningLine(lines: readonly string[]): number {
  const hasFrontMatter = lines[0] === '---' && /^[\w-]+:/.test(lines[1] ?? '');
  const start = hasFrontMatter ? lines.indexOf('---', 1) + 1 : 0;
  let isCode = false;
  return lines.findIndex((line, n) => {
    const isFence = /^\s*(```|~~~)/.test(line);
    if (isFence) isCode = !isCode;
    return n >= start && !isFence && !isCode && !SAYS_NOTHING.test(plain(line));
  });
}

/** Whether `next` goes on with a sentence that was wrapped at the end of `line`. */
const isWrapped = (line: string, next = '') =>
  line.length >= 50 && !/^#|[.!?:]$/.test(line) && /^\p{Ll}/u.test(next);

/**
 * Parts a task into a subject and what is left to say. Where the subject isn't the task's whole first sentence, what
 * is left is all of the task. The subject is empty if the task has no words.
 */
export function splitTask(task: string): { subject: string; rest: string } {
  const lines = task.split('\n');
  const at = findOpeningLine(lines);
  const line = lines[at];
  if (line === undefined) return { subject: '', rest: task };
  const isJoined = isWrapped(line, lines[at + 1]);
  const written = plain(isJoined ? `${line} ${lines[at + 1]}` : line);
  const opening = written.replace(OPENING, '') || written;
  const end = opening.search(SENTENCE_END);
  const words = (end > 0 ? opening.slice(0, end) : opening).replace(/(,? please|:)$/i, '');
  const sentence = opening === written ? words : words.replace(/^\p{Ll}/u, (first) => first.toUpperCase());
  if (!fits(sentence)) return { subject: shorten(sentence), rest: task };
  if (at > 0 || isJoined || line.length > MOST_READ) return { subject: sentence, rest: task };
  const restOfLine = end > 0 ? opening.slice(end + 1).trim() : '';
  const below = lines.slice(/^(=+|-+)$/.test(lines[1] ?? '') ? 2 : 1);
  return { subject: sentence, rest: [restOfLine, ...below].join('\n') };
}
