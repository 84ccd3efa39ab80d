import pLimit, { type LimitFunction } from 'p-limit';
import { MusterError } from '../base/error.ts';
import { type Coder, openCoder } from '../coder/coder.ts';
import { runtimeFor } from '../conversation/coder-runtime.ts';
import type { Context } from '../fleet/context.ts';

export type Choices = { model?: string | undefined; profile?: string | undefined };

type Open = { coder: Coder; cwd: string; queue: LimitFunction };

/** The conversations that this server has open. It is their only writer until it closes them. */
export class Conversations {
  private readonly open = new Map<string, Open>();
  /** Opening and closing take turns, so that two calls never open one conversation twice. */
  private readonly changes = pLimit(1);
  private isOver = false;

  private async find(call: Context, id: string | undefined, choices: Choices = {}): Promise<Open> {
    call.signal.throwIfAborted();
    if (this.isOver) throw new MusterError('interrupted', 'The server is closing.');
    const known = id === undefined ? undefined : this.open.get(id);
    if (known?.cwd === call.cwd) return known;
    if (known) {
      throw new MusterError('usage', `The conversation ${id} is open in ${known.cwd}.`, {
        hint: 'give that folder as work_dir',
      });
    }
    const coder = await openCoder(await runtimeFor(call, call.cwd), {
      ...choices,
      cwd: call.cwd,
      resume: id,
    });
    const opened = { coder, cwd: call.cwd, queue: pLimit(1) };
    this.open.set(coder.id, opened);
    return opened;
  }

  /** With no `id`, a new one. */
  async get(call: Context, id: string | undefined, choices?: Choices): Promise<Coder> {
    return (await this.changes(() => this.find(call, id, choices))).coder;
  }

  /**
   * Runs `work` after that of earlier calls, and cancels it with the call. The coder has a queue too, but
   * cancels all of it at once, and one call's cancellation must not end another's turn.
   */
  async inTurn<T>(
    call: Context,
    id: string | undefined,
    choices: Choices,
    work: (coder: Coder) => Promise<T>,
  ): Promise<T> {
    const opened = await this.changes(() => this.find(call, id, choices));
    const { coder, queue } = opened;
    const checkWanted = () => {
      call.signal.throwIfAborted();
      if (this.open.get(coder.id) !== opened)
        throw new MusterError(
          'interrupted',
          `The conversation ${coder.id} was closed before this call's turn.`,
        );
    };
    if (queue.activeCount > 0) call.progress('Waiting for the turn before');
    return queue(async () => {
      checkWanted();
      if (id !== undefined && (choices.model ?? choices.profile) !== undefined)
        await coder.configure(choices);
      checkWanted();
      const cancel = () => coder.cancel();
      call.signal.addEventListener('abort', cancel);
      return work(coder).finally(() => call.signal.removeEventListener('abort', cancel));
    });
  }

  close(call: Context, id: string, archive: boolean): Promise<void> {
    return this.changes(async () => {
      const { coder } = await this.find(call, id);
      this.open.delete(coder.id);
      await coder.close({ archive });
    });
  }

  /** One that fails to close doesn't keep the others open. */
  closeAll(onError: (error: unknown) => void): Promise<void> {
    this.isOver = true;
    return this.changes(async () => {
      const all = [...this.open.values()];
      this.open.clear();
      await Promise.all(all.map(({ coder }) => coder.close().catch(onError)));
    });
  }
}
