const FIRST_MS = 1000;
const LONGEST_MS = 5 * 60_000;

/** How long to wait before trying again what has failed this many times in a row. */
export const backOffMs = (failures: number) => Math.min(FIRST_MS * 2 ** (failures - 1), LONGEST_MS);
