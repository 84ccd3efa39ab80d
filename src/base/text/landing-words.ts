/** Wording about a landing that the terminal and the web page share. */

type Nothing = { name: string; into: string; note?: string | undefined; empty?: boolean | undefined };

/** Says why a checkpoint had nothing to land. */
export function describeNothing({ name, into, note, empty }: Nothing): string {
  if (note) return `Nothing new to land: ${note}`;
  if (empty) return `Nothing to land: ${name} has no work.`;
  return `Nothing to land: ${into} already has all of ${name}'s work.`;
}
