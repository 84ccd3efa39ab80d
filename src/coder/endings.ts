/**
 * Says how a turn ended, and stores that unless it finished. The model is never given a reply that broke off, or the
 * error, but the user should still find both when the conversation is opened again.
 */
import { endingOf, INTERRUPTED, type TurnReport } from '../agents/outcome.ts';
import { problemText } from '../base/error.ts';
import type { Entry, StoredEnding, Thread } from './conversations/log.ts';
import { type CoderEvent, CUT_SHORT, type TurnResult } from './events.ts';
import type { Writer } from './turn.ts';

export type TurnEnd = Pick<TurnResult, 'stop' | 'problem' | 'endedByDenial'>;

export function reportOf({ stop, problem, endedByDenial }: TurnEnd): TurnReport {
  if (stop === 'cancelled' || (stop === 'end' && endedByDenial)) return { detail: INTERRUPTED };
  if (stop === 'end') return {};
  return {
    failed: true,
    detail: problem?.message ?? (stop === 'length' ? 'its reply was cut off' : 'the model refused'),
  };
}

/** What the user is told at the end of a turn, if anything. */
export function noticeOf({ stop, problem }: TurnEnd): string | undefined {
  if (problem) return problemText(problem);
  return stop === 'cancelled' ? 'Cancelled.' : CUT_SHORT[stop];
}

export const unsentNotice = (text: string) => `This was still queued, and was not sent:\n${text}`;

const lastMessageId = ({ messages }: Thread) => messages.at(-1)?.id ?? '';

/** Whether the last turn failed. Any later message, such as the reply to a retry, makes that history. */
export const hasFailed = (thread: Thread) =>
  thread.remarks.findLast(
    (remark): remark is StoredEnding => remark.type === 'ending' && remark.at === lastMessageId(thread),
  )?.outcome === 'failed';

function tryToStore({ conversation }: Writer, entry: Entry): void {
  try {
    conversation.append(entry);
  } catch {
    // A log that can't be written may be the very reason that the turn failed, and that error must still get through.
  }
}

export function storeUnsent(writer: Writer, text: string): void {
  const at = lastMessageId(writer.conversation.thread);
  tryToStore(writer, { type: 'unsent', at, text: writer.runtime.redact(text) });
}

/** Returns a listener for the coder's events. */
export function storeEndings(writer: Writer): (event: CoderEvent) => void {
  const { redact } = writer.runtime;
  let streamed = { text: '', reasoning: '' };

  function store(result: TurnResult): void {
    const { outcome } = endingOf(reportOf(result));
    const notice = noticeOf(result);
    if (!notice || (outcome !== 'failed' && outcome !== 'interrupted')) return;
    const at = lastMessageId(writer.conversation.thread);
    const partial = { text: redact(streamed.text), reasoning: redact(streamed.reasoning) };
    tryToStore(writer, { type: 'ending', at, outcome, notice: redact(notice), partial });
  }

  return (event) => {
    if (event.type === 'text' || event.type === 'reasoning') streamed[event.type] += event.delta;
    if (event.type === 'turn-end') store(event.result);
    if (['message', 'restart', 'turn-end'].includes(event.type)) streamed = { text: '', reasoning: '' };
  };
}
