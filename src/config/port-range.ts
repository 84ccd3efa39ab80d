import { parsed } from './fields.ts';

export function parsePortRange(value: string): { from: number; to: number } | undefined {
  const [, first, last = first] = /^(\d+)(?:\s*[-–—]\s*(\d+))?$/.exec(value.trim()) ?? [];
  const from = Number(first);
  const to = Number(last);
  return from >= 1 && from <= to && to <= 65_535 ? { from, to } : undefined;
}

export const portRange = parsed(
  'two ports from 1 to 65535, the lower first, such as 3000-3010',
  parsePortRange,
);
