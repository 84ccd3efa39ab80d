/** A screen wraps and indents text, so what it shows is compared with all white space removed. */
export const withoutSpaces = (text: string) => text.replace(/\s/g, '');

/** Splits a screen into rows, without trailing spaces and without the empty rows at the bottom. */
export const rowsOf = (screen: string) =>
  screen
    .trimEnd()
    .split('\n')
    .map((row) => row.trimEnd());
