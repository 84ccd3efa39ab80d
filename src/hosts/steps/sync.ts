/** The steps of a sync for a remote agent. It is planned on this machine, from a fetched snapshot, and made on the host. */
import * as z from 'zod';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Hosts } from '../../fleet/context.ts';
import { settleAgent } from '../../fleet/recovery/finish-sync.ts';
import { defineStep, nothing } from '../../fleet/remote-steps.ts';
import { shiftIdleAgent } from '../../fleet/sync/apply.ts';
import { changeRefs } from '../../git/refs.ts';
import { objectId } from '../../state/record.ts';
import { withRemoteWorktree } from './create-worktree.ts';
import { mirrorFor } from './mirror.ts';
import { fetchSnapshot, noteUnfetched } from './snapshots.ts';

/** The host needs the base branch to tell the agent's work from what it took in. */
const moveBaseOnHost = defineStep({
  name: 'move-base',
  input: z.object({ ref: z.string().regex(/^refs\/\S+$/), commit: objectId }),
  output: nothing,
  run: (ctx, agent, { ref, commit }) => changeRefs(repositoryOf(ctx, agent), [{ ref, to: commit }], 'sync'),
});

export const SYNC_STEPS = [moveBaseOnHost, settleAgent, shiftIdleAgent];

export const sync = {
  async readSnapshot(ctx, agent) {
    const { files } = await withRemoteWorktree(ctx, agent, () => fetchSnapshot(ctx, agent));
    return { commit: files.commit, head: files.head, staged: files.staged };
  },

  async shiftAgent(ctx, agent, { shift, saved, base }) {
    await (await mirrorFor(ctx, agent)).sendCommit(saved);
    if (base) await moveBaseOnHost(ctx, agent, base);
    await shiftIdleAgent(ctx, agent, shift);
    // Fetch at once: a pod that was lost now would otherwise come back as it was before.
    await fetchSnapshot(ctx, agent).catch((error) => noteUnfetched(ctx, agent, error));
  },
} satisfies Partial<Hosts>;
