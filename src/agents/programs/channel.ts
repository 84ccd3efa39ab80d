/** What the adapters share for sending messages and answers through a channel. */
import { MusterError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import type { Activity, Channel, Readout } from '../adapter.ts';
import { type Dialog, dialogId } from '../dialog.ts';

/** Whether this very dialog is the one that is open. */
export const isShowing = (activity: Activity | undefined, dialog: Dialog) =>
  activity?.status === 'waiting' && dialogId(activity.dialog) === dialogId(dialog);

/** Reads the program again and again until `find` gives something, and returns that, or undefined after the timeout. */
export function waitFor<T>(
  channel: Channel,
  timeoutMs: number,
  find: (readout: Readout) => T | false | undefined,
): Promise<T | undefined> {
  return poll(async () => find(await channel.read()), { timeoutMs, signal: channel.signal });
}

export const refusal = ({ name }: Channel, reason: string) =>
  new MusterError('failed', reason, { hint: `see for yourself with: muster attach ${name}` });
