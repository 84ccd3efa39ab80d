import type { Keystrokes } from '../../../fleet/session/web-terminal.ts';

/**
 * Sends input in order: one call at a time, and the keys typed meanwhile together in the next. After a failure,
 * the input that was waiting is dropped, because an Enter in it could submit half a line.
 */
export function createTypist(send: (keys: Keystrokes) => Promise<boolean>): (keys: Keystrokes) => void {
  const waiting: Keystrokes[] = [];
  let isSending = false;
  async function drain(): Promise<void> {
    isSending = true;
    for (let keys = waiting.shift(); keys; keys = waiting.shift())
      if (!(await send(keys))) waiting.length = 0;
    isSending = false;
  }
  return (keys) => {
    const last = waiting.at(-1);
    // Only plain text is joined: programs read Esc with the next key as Alt, and Enter or Ctrl+C amid text as a paste.
    const joins = last && [last, keys].every(({ text, isPaste }) => !isPaste && !/\p{Cc}/u.test(text));
    if (joins) last.text += keys.text;
    else waiting.push({ ...keys });
    if (!isSending) void drain();
  };
}
