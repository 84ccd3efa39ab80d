const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

const UNIT_NAMES: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, UNIT_MS.ms],
  [/^(|s|secs?|seconds?)$/, UNIT_MS.s],
  [/^(m|mins?|minutes?)$/, UNIT_MS.m],
  [/^(h|hrs?|hours?)$/, UNIT_MS.h],
  [/^(d|days?)$/, UNIT_MS.d],
];

export const DAY_MS = UNIT_MS.d;

/** Reads `90`, `90s`, `1.5 min` or `1h30m` as milliseconds, or returns undefined. A bare number means seconds. */
export function parseDuration(text: string): number | undefined {
  const spec = text.trim().toLowerCase();
  const parts = [...spec.matchAll(/(\d+(?:\.\d+)?)\s*([a-z]*)\s*/gy)];
  if (spec === '' || parts.map(([part]) => part).join('') !== spec) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of parts) {
    const size = UNIT_NAMES.find(([names]) => names.test(unit))?.[1];
    if (size === undefined || (unit === '' && parts.length > 1)) return undefined;
    total += Number(amount) * size;
  }
  return total <= Number.MAX_SAFE_INTEGER ? Math.round(total) : undefined;
}

/** Shows a duration in its largest whole unit, such as `45s`, `3m` or `2d`. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([name, size]) => ms >= size || name === 's') ?? [
    's',
    1000,
  ];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}

/** Gives a moment in this machine's time zone, as in "Jan 2, 3:09 PM UTC". */
export function formatMoment(ms: number): string {
  const parts = {
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    timeZoneName: 'short',
  } as const;
  return new Date(ms).toLocaleString('en-US', parts).replace(/\s/g, ' ');
}
