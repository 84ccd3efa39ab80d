/**
 * The conversations that the web server has opened itself. Those of other processes are reached over their
 * sockets. Viewing a stored conversation never opens it; only a message or a change of setting does.
 */
import { MusterError, toProblem } from '../../base/error.ts';
import type { InteractiveOptions, OpenConversation } from '../../conversation/open.ts';
import { ConversationRegistry } from '../../conversation/registry.ts';
import type { Context } from '../../fleet/context.ts';

/**
 * An idle conversation that no page shows is closed after this long. The wait allows for a reload of the page,
 * because closing ends the commands that the conversation has left running.
 */
export const UNWATCHED_MS = 30_000;

export type Conversations = ReturnType<typeof holdConversations>;

export function holdConversations(ctx: Context) {
  const registry = new ConversationRegistry();

  async function openUntilUnused(options: InteractiveOptions): Promise<OpenConversation> {
    const { openInteractive } = await import('../../conversation/open.ts');
    const conversation = await openInteractive(ctx, options);
    const { id } = conversation.coder;
    const timer = setTimeout(() => {
      const { isBusy, pages } = conversation.view().status;
      if (isBusy || pages > 0) return;
      registry.inOrder(id, () => registry.remove(id)).catch((error) => ctx.warn(toProblem(error).message));
    }, UNWATCHED_MS);
    // The status changes when a turn ends and when a page leaves, so either starts the wait again.
    const unwatch = conversation.watch(({ type }) => type === 'status' && timer.refresh());
    return {
      ...conversation,
      close() {
        unwatch();
        clearTimeout(timer);
        return conversation.close();
      },
    };
  }

  return {
    has: (id: string) => registry.find(id) !== undefined,
    /** Resolves to the conversation's id. */
    open: (options: InteractiveOptions) =>
      registry.inOrder(options.resume, async () => {
        const { coder } =
          registry.find(options.resume) ?? (await registry.add(() => openUntilUnused(options)));
        return coder.id;
      }),
    close: (id: string) =>
      registry.inOrder(id, async () => {
        if (registry.find(id)?.view().status.isBusy)
          throw new MusterError('failed', 'A turn is running, so the conversation stays open.', {
            hint: 'wait for it, or cancel it',
          });
        await registry.remove(id);
      }),
    closeAll: () => registry.closeAll(),
  };
}
