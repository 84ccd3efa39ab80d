/**
 * A file name is bytes, and need not be UTF-8. A raw path holds one byte in each character, so that any name can be
 * joined, compared and stored without being changed.
 */
export type RawPath = string;

export const toRaw = (text: string): RawPath => Buffer.from(text).toString('latin1');

/** Decodes a raw path, to show it or to pass it to a program. A byte that isn't UTF-8 is replaced. */
export const toText = (raw: RawPath): string => Buffer.from(raw, 'latin1').toString();

/** The path to give to `fs` for `raw` inside the folder `root`. */
export const under = (root: string, raw: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(raw, 'latin1')]);

export const joinRaw = (folder: RawPath, name: RawPath): RawPath => (folder ? `${folder}/${name}` : name);

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Reads a path as git prints it with core.quotePath on. */
export function unquotePath(printed: string): RawPath {
  if (!printed.startsWith('"')) return printed;
  return printed
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
