/**
 * The conversations that this server has open itself. Those of a terminal chat are that process's.
 * Looking at one never opens it: only something that the user does to it.
 */
import pLimit from 'p-limit';
import { MusterError, toProblem } from '../base/error.ts';
import type { LiveOptions, OpenConversation } from '../conversation/open.ts';
import type { Context } from '../fleet/context.ts';

/** Long enough for a reload, since closing ends the commands that a conversation has left running. */
export const UNWATCHED_MS = 30_000;

export type Conversations = ReturnType<typeof holdConversations>;

export function holdConversations(ctx: Context) {
  const held = new Map<string, { live: OpenConversation; timer: NodeJS.Timeout }>();
  const inTurn = pLimit(1);
  let isClosed = false;

  async function release(id: string): Promise<void> {
    const { live, timer } = held.get(id) ?? {};
    held.delete(id);
    clearTimeout(timer);
    await live?.close();
  }

  function hold(live: OpenConversation): void {
    const { id } = live.coder;
    function releaseIfUnused(): void {
      const { isBusy, pages } = live.view().status;
      if (isBusy || pages > 0) return;
      inTurn(release, id).catch((error) => ctx.warn(toProblem(error).message));
    }
    const timer = setTimeout(releaseIfUnused, UNWATCHED_MS);
    held.set(id, { live, timer });
    // A turn that ends and a page that leaves both change the status.
    live.watch(({ type }) => type === 'status' && held.get(id)?.timer.refresh());
  }

  async function open(options: LiveOptions): Promise<string> {
    if (isClosed) throw new MusterError('interrupted', 'The server is stopping.');
    const known = held.get(options.resume ?? '')?.live;
    const live = known ?? (await (await import('../conversation/open.ts')).openLive(ctx, options));
    if (!known) hold(live);
    return live.coder.id;
  }

  async function close(id: string): Promise<void> {
    if (held.get(id)?.live.view().status.isBusy)
      throw new MusterError('failed', 'A turn is running, so the conversation stays open.', {
        hint: 'wait for it, or cancel it',
      });
    await release(id);
  }

  return {
    has: (id: string) => held.has(id),
    open: (options: LiveOptions) => inTurn(open, options),
    close: (id: string) => inTurn(close, id),
    closeAll() {
      isClosed = true;
      return inTurn(() => Promise.all([...held.keys()].map(release)));
    },
  };
}
