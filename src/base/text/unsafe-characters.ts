/**
 * Matches what a terminal would obey rather than show: control characters other than line feeds and tabs, and the
 * invisible characters that reorder text or break lines.
 */
export const UNSAFE_CHARACTERS = /(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
