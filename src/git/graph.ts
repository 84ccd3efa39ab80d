/** A stretch of history held in memory, so that many questions of ancestry cost one git process. */
import type { Place } from '../base/env.ts';
import { git, splitLines } from './git.ts';

/** A commit's stamp is its author and author date, which an amend, a rebase and a cherry-pick all keep. */
export const STAMP_FORMAT = '%ae %at';

type Node = { parents: string[]; stamp: string; subject: string };

/** Commits by id, children before their parents. A parent may lie outside the graph. */
export type Graph = Map<string, Node>;

/** Reads the commits that lead to `tips` and that `floor` lacks. A tip that git gc has collected is skipped. */
export async function readGraph(at: Place, tips: Iterable<string>, floor: string): Promise<Graph> {
  const format = ['%H', '%P', STAMP_FORMAT, '%s'].join('%x00');
  const flags = ['--topo-order', '--no-commit-header', '--encoding=UTF-8', '--ignore-missing'];
  const input = [...new Set(tips), `^${floor}`, ''].join('\n');
  const output = await git(at, ['rev-list', ...flags, `--format=${format}`, '--stdin'], { input });
  return new Map(
    splitLines(output).map((line) => {
      const [id = '', parents = '', stamp = '', subject = ''] = line.split('\0');
      return [id, { parents: parents.split(' ').filter(Boolean), stamp, subject }];
    }),
  );
}

/** The commits of the graph that are among `tips` or their ancestors. The walk ends at any commit in `stop`. */
export function reach(graph: Graph, tips: Iterable<string>, stop?: ReadonlySet<string>): Set<string> {
  const found = new Set<string>();
  const pending = [...tips];
  for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
    const node = graph.get(id);
    if (!node || found.has(id) || stop?.has(id)) continue;
    found.add(id);
    pending.push(...node.parents);
  }
  return found;
}

/** The commits of the graph in git's range `from..to`. */
export const between = (graph: Graph, from: string, to: string) => reach(graph, [to], reach(graph, [from]));
