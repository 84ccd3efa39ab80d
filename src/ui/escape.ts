/** Controls, and the characters that reorder text or break lines without showing. */
const UNSAFE = /(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function spell(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x20 || code === 0x7f) return `^${String.fromCharCode(code ^ 0x40)}`;
  return `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** Text that a terminal will show rather than obey. Keeps line breaks and tabs. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spell);
}

/** For one line that the user is to judge: it also spells out the characters that take no room. */
export function unmistakable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Cf}\u2028\u2029]/gu, spell);
}

export function oneLine(text: string): string {
  return visible(text.replace(/\s+/g, ' ').trim());
}

/** JSON.stringify leaves DEL and the C1 controls raw, and some terminals obey those. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE,
    (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
