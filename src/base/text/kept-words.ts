import { listed } from './words.ts';

const MOST_SHOWN = 8;

/** Names what was kept of a removed agent, such as "a rebase in progress, .env and data/". */
export function nameKept({ git, paths, more }: { git: string[]; paths: string[]; more: number }): string {
  const shown = paths.slice(0, MOST_SHOWN);
  const others = paths.length - shown.length + more;
  return listed([...git, ...shown, ...(others > 0 ? [`${others} more`] : [])]);
}
