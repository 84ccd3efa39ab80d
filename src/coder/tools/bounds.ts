/** The most that one call gives the model. */
export const MAX_RESULT_CHARS = 48_000;

const LEAST_RESULT_CHARS = 4000;
/** This lets a result fill about two fifths of a small context. */
const CHARS_PER_CONTEXT_TOKEN = 1.5;

/** The most that one call gives a model with this context size. */
export const roomFor = (contextTokens: number) =>
  Math.min(
    MAX_RESULT_CHARS,
    Math.max(LEAST_RESULT_CHARS, Math.floor(contextTokens * CHARS_PER_CONTEXT_TOKEN)),
  );

const note = (what: string, advice?: string) => (advice ? `[${what}; ${advice}]` : `[${what}]`);

/** The start of `text`, never ending in half a character, which some providers refuse. */
export function head(text: string, most: number): string {
  return text.length <= most ? text : text.slice(0, most).replace(/[\ud800-\udbff]$/, '');
}

/** `advice` says how to get the rest. Give it for any text that a model may need whole. */
export function clip(text: string, most: number, advice?: string): string {
  const kept = head(text, most);
  return kept === text ? text : `${kept} ${note(`${text.length - kept.length} more characters cut`, advice)}`;
}

/** Keeps the start and the end, since a result's status comes last. */
export function withoutMiddle(text: string, most: number, advice?: string): string {
  if (text.length <= most) return text;
  const cut = note(`${text.length - most} characters left out`, advice);
  return `${text.slice(0, most / 2)}\n${cut}\n${text.slice(-most / 2)}`.toWellFormed();
}

/** As much of `text` from `offset` on as fits, and then the offset with which to go on. */
export function pageFrom(text: string, offset: number, most: number): string {
  const rest = text.slice(offset);
  const shown = head(rest, most);
  if (shown === rest) return rest;
  const advice = `go on with offset ${offset + shown.length}`;
  return `${shown}\n${note(`${rest.length - shown.length} more characters cut`, advice)}`;
}

/** As many of the first lines as fit in a result. */
export function fitting(lines: string[], most: number, characters = MAX_RESULT_CHARS): string[] {
  let room = characters;
  return lines.slice(0, most).filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
}

/** The lines that fit, then how many didn't and how to see them. */
export function listing(lines: string[], most: number, advice: string): string {
  const shown = fitting(lines, most);
  const cut = lines.length - shown.length;
  return [...shown, ...(cut > 0 ? [`[${cut} more cut; ${advice}]`] : [])].join('\n');
}

export const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();
