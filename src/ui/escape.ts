import { UNSAFE_CHARACTERS } from '../base/text/unsafe-characters.ts';

function spell(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x20 || code === 0x7f) return `^${String.fromCharCode(code ^ 0x40)}`;
  return `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** Spells out the characters that a terminal would obey rather than show. Line breaks and tabs are kept. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE_CHARACTERS, spell);
}

/**
 * Like `visible`, for one line that the user is to approve. It also spells out line breaks and characters of
 * no width.
 */
export function unmistakable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Cf}\u2028\u2029]/gu, spell);
}

export function oneLine(text: string): string {
  return visible(text.replace(/\s+/g, ' ').trim());
}

/** Like JSON.stringify, but it also escapes DEL and the C1 controls, which some terminals obey. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE_CHARACTERS,
    (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
