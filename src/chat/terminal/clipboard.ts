import { run } from '../../base/run.ts';
import { count } from '../../base/text/words.ts';
import type { Context } from '../../fleet/context.ts';
import { visible } from '../../ui/escape.ts';

const TMUX_TIMEOUT_MS = 3000;

/**
 * Offers text to the terminal's clipboard by OSC 52, and returns a message that says what was done. No
 * terminal reports whether it took the text. By default tmux drops that sequence from a program, even when it
 * is wrapped for passthrough, so inside tmux the text goes to tmux's buffer and tmux sends the sequence
 * itself.
 */
export async function copy({ env }: Context, stdout: NodeJS.WriteStream, raw: string): Promise<string> {
  // Control characters are spelled out, because the text may later be pasted into a shell.
  const input = visible(raw);
  const size = count([...input].length, 'character');
  if (env.TMUX) {
    const options = { input, timeoutMs: TMUX_TIMEOUT_MS };
    const ran = await run({ cwd: '/', env }, 'tmux', ['load-buffer', '-w', '-'], options).catch(
      () => undefined,
    );
    if (ran?.code === 0) return `Put ${size} in tmux's buffer, and offered them to the clipboard.`;
  }
  stdout.write(`\x1b]52;c;${Buffer.from(input).toString('base64')}\x07`);
  return `Offered ${size} to the terminal's clipboard.`;
}
