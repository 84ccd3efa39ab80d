/** The one conversation that a chat has open, and how it changes to another. */
import pLimit from 'p-limit';
import { MusterError } from '../base/error.ts';
import { type LiveOptions, type OpenConversation, openLive } from '../conversation/open.ts';
import type { Context } from '../fleet/context.ts';

/** A saved conversation, which has its own settings, or else a new one like the present. */
export type Destination = { resume?: string; profile?: string };

export type Conversations = {
  readonly live: OpenConversation;
  onSwitch(listener: (live: OpenConversation) => void): void;
  /** If it fails, the present one stays open. With `archive`, the present one leaves the lists. */
  switchTo(destination: Destination, options?: { archive?: boolean }): Promise<void>;
  close(): Promise<void>;
};

export function requireIdle(live: OpenConversation): void {
  if (live.view().status.isBusy)
    throw new MusterError('failed', 'A turn is running, so nothing was changed.', {
      hint: 'wait for it, or cancel it with Ctrl+C',
    });
}

export async function openConversations(ctx: Context, options: LiveOptions): Promise<Conversations> {
  const { cwd, browserHeadful, onInput, onState } = options;
  const listeners: ((live: OpenConversation) => void)[] = [];
  const inTurn = pLimit(1);
  /** The fleet counts an agent's turns from its launch, whatever conversation they were in. */
  const turns = { earlier: 0, present: 0 };

  const open = (choices: Partial<LiveOptions>) =>
    openLive(ctx, {
      ...{ ...choices, cwd, browserHeadful, onInput },
      onState:
        onState &&
        ((state) => {
          if (state.conversation !== live.coder.id) return;
          turns.present = state.turns;
          onState({ ...state, turns: turns.earlier + state.turns });
        }),
    });
  let live = await open(options);

  function choicesFor({ resume, profile }: Destination): Partial<LiveOptions> {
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
      await next.close();
      throw error;
    }
    live = next;
    turns.earlier += turns.present;
    turns.present = 0;
    for (const listener of listeners) listener(next);
    await old.close({ archive });
  }

  return {
    get live() {
      return live;
    },
    onSwitch: (listener) => void listeners.push(listener),
    switchTo: (destination, options) => inTurn(() => switchTo(destination, options)),
    close: () => inTurn(() => live.close()),
  };
}
