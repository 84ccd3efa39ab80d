import type { Problem } from '../../../base/error.ts';
import type { Keystrokes } from '../../../fleet/session/web-terminal.ts';

/** `failed` is the input that met the problem, and `held` is all that was typed after it. */
export type Loss = { problem: Problem; failed: string; held: string };

/**
 * Sends input in order: one call at a time, and the keys typed meanwhile together in the next. After a failure nothing
 * is sent until `resume`, because later keys would complete a line that lacks its middle: `rm -rf ./build/*` could
 * arrive as `rm -rf *`.
 */
export function createTypist(
  send: (keys: Keystrokes) => Promise<Problem | undefined>,
  onLoss: (loss: Loss | undefined) => void,
) {
  const waiting: Keystrokes[] = [];
  let isSending = false;
  let loss: Loss | undefined;

  function setLoss(now: Loss | undefined): void {
    loss = now;
    onLoss(now);
  }

  async function drain(): Promise<void> {
    isSending = true;
    for (let keys = waiting.shift(); keys; keys = waiting.shift()) {
      const problem = await send(keys);
      if (!problem) continue;
      const held = waiting.splice(0).map(({ text }) => text);
      setLoss({ problem, failed: keys.text, held: held.join('') });
    }
    isSending = false;
  }

  function type(keys: Keystrokes): void {
    if (loss) {
      setLoss({ ...loss, held: loss.held + keys.text });
      return;
    }
    const last = waiting.at(-1);
    // Only plain text is joined: programs read Esc with the next key as Alt, and Enter or Ctrl+C amid text as a paste.
    const joins = last && [last, keys].every(({ text, isPaste }) => !isPaste && !/\p{Cc}/u.test(text));
    if (joins) last.text += keys.text;
    else waiting.push({ ...keys });
    if (!isSending) void drain();
  }

  /** What was held is not sent, since it isn't known how much of the failed input arrived. */
  const resume = () => setLoss(undefined);

  return { type, resume };
}
