/** The one conversation that a chat has open, and how it changes to another. */
import { MusterError } from '../base/error.ts';
import { type InteractiveOptions, type OpenConversation, openInteractive } from '../conversation/open.ts';
import { ConversationRegistry } from '../conversation/registry.ts';
import type { Context } from '../fleet/context.ts';
import type { CoderState } from '../socket/protocol.ts';

/** A saved conversation, which has its own settings, or else a new one like the present. */
export type Destination = { resume?: string; profile?: string };

export type Conversations = {
  readonly live: OpenConversation;
  onSwitch(listener: (live: OpenConversation) => void): void;
  /** If it fails, the present one stays open. With `archive`, the present one leaves the lists. */
  switchTo(destination: Destination, options?: { archive?: boolean }): Promise<void>;
  close(): Promise<void>;
};

/** Every switch replaces the current conversation, whichever that is by then, so all wait under this one key. */
const SWITCH = 'switch';

export function requireIdle(live: OpenConversation): void {
  if (live.view().status.isBusy)
    throw new MusterError('failed', 'A turn is running, so nothing was changed.', {
      hint: 'wait for it, or cancel it with Ctrl+C',
    });
}

export async function openConversations(ctx: Context, options: InteractiveOptions): Promise<Conversations> {
  const { cwd, browserHeadful, onInput, onState } = options;
  const listeners: ((live: OpenConversation) => void)[] = [];
  const registry = new ConversationRegistry();
  /** The fleet counts an agent's turns from its launch, whatever conversation they were in. */
  const turns = { earlier: 0, present: 0 };

  function reportState(state: CoderState): void {
    if (state.conversation !== live.coder.id) return;
    turns.present = state.turns;
    onState?.({ ...state, turns: turns.earlier + state.turns });
  }

  const open = (choices: Partial<InteractiveOptions>) =>
    registry.add(() =>
      openInteractive(ctx, { ...choices, cwd, browserHeadful, onInput, onState: onState && reportState }),
    );
  let live = await open(options);

  function choicesFor({ resume, profile }: Destination): Partial<InteractiveOptions> {
    if (resume !== undefined) return { resume };
    const { settings } = live.coder;
    const kept = { ...settings, model: settings.model || undefined };
    if (profile === undefined) return kept;
    const own = live.runtime.config.profiles?.[profile];
    return { ...kept, profile, model: own?.model ?? kept.model, autonomy: own?.autonomy ?? kept.autonomy };
  }

  async function switchTo(destination: Destination, { archive = false } = {}): Promise<void> {
    const old = live;
    requireIdle(old);
    const next = await open(choicesFor(destination));
    try {
      // A message may have come over the socket meanwhile.
      requireIdle(old);
    } catch (error) {
      await registry.remove(next.coder.id);
      throw error;
    }
    live = next;
    turns.earlier += turns.present;
    turns.present = 0;
    for (const listener of listeners) listener(next);
    await registry.remove(old.coder.id, { archive });
  }

  return {
    get live() {
      return live;
    },
    onSwitch: (listener) => void listeners.push(listener),
    switchTo: (destination, options) => registry.inOrder(SWITCH, () => switchTo(destination, options)),
    close: () => registry.closeAll(),
  };
}
