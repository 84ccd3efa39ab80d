import { MusterError } from '../base/error.ts';
import type { OpenConversation } from './open.ts';

/** An open conversation, together with whatever else its front end keeps for it. */
type Closable = Pick<OpenConversation, 'coder' | 'close'>;

/**
 * The conversations that one front end has open, by id. The chat, the web server, ACP and MCP each own one.
 * A conversation's log has a single writer, so call `add` and `remove` inside `inOrder`: then two requests
 * never open one conversation twice, or open it while it is still closing.
 */
export class ConversationRegistry<Entry extends Closable = OpenConversation> {
  private readonly entries = new Map<string, Entry>();
  /** For each key, a promise that resolves when the last change asked for has ended. */
  private readonly changes = new Map<string | symbol, Promise<unknown>>();
  private closing: Promise<void> | undefined;

  find(id: string | undefined): Entry | undefined {
    return id === undefined ? undefined : this.entries.get(id);
  }

  /** Runs `change` after the earlier changes for `id`. A new conversation has no id, and waits for nothing. */
  inOrder<T>(id: string | undefined, change: () => Promise<T>): Promise<T> {
    const key = id ?? Symbol();
    const result = (this.changes.get(key) ?? Promise.resolve()).then(change);
    const ended: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.changes.get(key) === ended && this.changes.delete(key));
    this.changes.set(key, ended);
    return result;
  }

  async add(open: () => Promise<Entry>): Promise<Entry> {
    if (this.closing) throw new MusterError('interrupted', 'muster is stopping.');
    const entry = await open();
    this.entries.set(entry.coder.id, entry);
    return entry;
  }

  /** Closes the conversation if it is open. With `archive`, it is also hidden from lists. */
  async remove(id: string, options?: { archive?: boolean }): Promise<void> {
    const entry = this.find(id);
    this.entries.delete(id);
    await entry?.close(options);
  }

  /**
   * Closes every conversation, including those that are still being opened, and refuses new ones. If one fails
   * to close, the others are closed before its error is thrown.
   */
  closeAll(): Promise<void> {
    this.closing ??= Promise.all(this.changes.values()).then(async () => {
      const removals = [...this.entries.keys()].map((id) => this.remove(id));
      await Promise.allSettled(removals);
      await Promise.all(removals);
    });
    return this.closing;
  }
}
