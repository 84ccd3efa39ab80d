import { count } from './words.ts';

type Result = {
  name: string;
  base: string | null;
  method: string | null;
  gained: number;
  dropped: number;
  reason?: string | undefined;
};

/** Says what became of one agent's sync, in the same words for the terminal and the page. */
export function describeSync({ name, base, method, gained, dropped, reason }: Result): string {
  if (reason) return `Skipped ${name}: ${reason}`;
  if (!method) return `${name} is up to date with ${base}.`;
  const changes = [
    ...(gained > 0 ? [`gained ${count(gained, 'commit')}`] : []),
    ...(dropped > 0 ? [`dropped ${count(dropped, 'commit')} that ${base} no longer has`] : []),
  ];
  return `Synced ${name} with ${base} by ${method}${changes.length > 0 ? ': ' : ''}${changes.join(', ')}.`;
}
