/** The one conversation that a chat has open, and how it changes to another. */
import { MusterError } from '../base/error.ts';
import { type InteractiveOptions, type OpenConversation, openInteractive } from '../conversation/open.ts';
import { ConversationRegistry } from '../conversation/registry.ts';
import type { Context } from '../fleet/context.ts';
import type { CoderState } from '../socket/protocol.ts';

/**
 * With `resume`, a saved conversation, which has its own settings. Otherwise a new one with the current one's
 * settings.
 */
type Destination = { resume?: string; profile?: string };

export type Conversations = {
  readonly current: OpenConversation;
  onSwitch(listener: (conversation: OpenConversation) => void): void;
  /**
   * Opens another conversation and closes the current one, which stays open if the other can't be opened.
   * With `archive`, the closed conversation is hidden from lists.
   */
  switchTo(destination: Destination, options?: { archive?: boolean }): Promise<void>;
  close(): Promise<void>;
};

/** Every switch replaces the current conversation, whichever that is by then, so all wait under this one key. */
const SWITCH = 'switch';

export function requireIdle(conversation: OpenConversation): void {
  if (conversation.view().status.isBusy)
    throw new MusterError('failed', 'A turn is running, so nothing was changed.', {
      hint: 'wait for it, or cancel it with Ctrl+C',
    });
}

export async function openConversations(ctx: Context, options: InteractiveOptions): Promise<Conversations> {
  const { cwd, browserHeadful, onInput, onState } = options;
  const listeners: ((conversation: OpenConversation) => void)[] = [];
  const registry = new ConversationRegistry();
  /** The fleet counts an agent's turns from its launch, whatever conversation they were in. */
  const turns = { earlier: 0, current: 0 };

  function reportState(state: CoderState): void {
    if (state.conversation !== current.coder.id) return;
    turns.current = state.turns;
    onState?.({ ...state, turns: turns.earlier + state.turns });
  }

  const open = (choices: Partial<InteractiveOptions>) =>
    registry.add(() =>
      openInteractive(ctx, { ...choices, cwd, browserHeadful, onInput, onState: onState && reportState }),
    );
  let current = await open(options);

  function choicesFor({ resume, profile }: Destination): Partial<InteractiveOptions> {
    if (resume !== undefined) return { resume };
    const { settings } = current.coder;
    const kept = { ...settings, model: settings.model || undefined };
    if (profile === undefined) return kept;
    const own = current.runtime.config.profiles?.[profile];
    return { ...kept, profile, model: own?.model ?? kept.model, autonomy: own?.autonomy ?? kept.autonomy };
  }

  async function switchTo(destination: Destination, { archive = false } = {}): Promise<void> {
    const old = current;
    requireIdle(old);
    const next = await open(choicesFor(destination));
    try {
      // A message may have come over the socket meanwhile.
      requireIdle(old);
    } catch (error) {
      await registry.remove(next.coder.id);
      throw error;
    }
    current = next;
    turns.earlier += turns.current;
    turns.current = 0;
    for (const listener of listeners) listener(next);
    await registry.remove(old.coder.id, { archive });
  }

  return {
    get current() {
      return current;
    },
    onSwitch: (listener) => void listeners.push(listener),
    switchTo: (destination, options) => registry.inOrder(SWITCH, () => switchTo(destination, options)),
    close: () => registry.closeAll(),
  };
}
