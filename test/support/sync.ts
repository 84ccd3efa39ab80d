import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { scene } from './lineage.ts';

/** Twenty numbered lines, with the given ones replaced, so that two sides can change one file apart. */
export const lines = (changes = {}) =>
  Array.from({ length: 20 }, (_, n) => `${changes[n + 1] ?? n + 1}\n`).join('');

export const FILES = { 'shared.txt': lines(), 'gone.txt': 'old\n', '.gitignore': '.env\ndata/\n' };

/** All of a checkout's commits, index and tracked files. */
export const stateOf = (checkout) => [
  checkout.git('status', '--porcelain=v2', '--branch', '-uall', '--ignored'),
  checkout.git('diff'),
];

/** A repository whose agents have finished their turn. One that is sent a message runs the program `again`. */
export function syncScene(options = {}) {
  const made = scene({ files: FILES, ...options });
  const { box } = made;
  box.program('again', ':');
  box.program('once', '[ -z "$MUSTER_RESUMED" ] || again');
  return {
    ...made,
    async start(name, input = {}) {
      const agent = await made.start(name, { agents: 'once', ...input });
      await waitForAgents(box.context(), { names: [name] });
      return agent;
    },
    sync: async (name, input = {}) => (await syncAgents(box.context(), { names: [name], ...input }))[0],
    undo: (input = {}) => undo(box.context(), input),
    row: async (name) => (await listAgents(box.context(), {})).find((agent) => agent.name === name),
  };
}
