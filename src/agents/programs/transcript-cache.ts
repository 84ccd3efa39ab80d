import { lstatIfExists } from '../../base/files.ts';
import { readProgramFile } from '../sandboxed/program-files.ts';

/**
 * Returns a reader that parses a file again only when its size has changed. A transcript only grows, and may be asked
 * for twice a second. A missing file is parsed as empty text.
 */
export function cachedBySize<T>(parse: (text: string, writtenAt: number) => T): (file: string) => T {
  const cache = new Map<string, { size: number | undefined; value: T }>();
  return (file) => {
    const { size, mtimeMs = 0 } = lstatIfExists(file) ?? {};
    const known = cache.get(file);
    if (known && known.size === size) return known.value;
    const value = parse(readProgramFile(file) ?? '', mtimeMs);
    cache.set(file, { size, value });
    return value;
  };
}
