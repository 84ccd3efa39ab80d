import { createHash } from 'node:crypto';

/** The strictest provider allows a tool's name 64 letters, digits, underscores and hyphens. */
const MAX_NAME_LENGTH = 64;
const FORBIDDEN = /[^\w-]/g;
const HASH_LENGTH = 8;

/**
 * Returns a name that providers accept and that is not in `taken`, and adds it to `taken`. A name that has to change
 * ends in a hash of the original, so that it means the same tool when the conversation is resumed.
 */
export function claimName(wanted: string, taken: Set<string>): string {
  const plain = wanted.replace(FORBIDDEN, '_');
  let name = plain;
  const isUsable = () => name.length <= MAX_NAME_LENGTH && !taken.has(name);
  for (let round = 0; (round === 0 && plain !== wanted) || !isUsable(); round++) {
    const hash = createHash('sha256').update(`${round} ${wanted}`).digest('hex').slice(0, HASH_LENGTH);
    name = `${plain.slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1)}_${hash}`;
  }
  taken.add(name);
  return name;
}
