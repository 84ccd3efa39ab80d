/**
 * Takes messages and answers for a coder from any front end, and tracks whether the coder is busy, what is
 * queued, and which permission request is open.
 */
import { MusterError, toProblem } from '../base/error.ts';
import { uniqueId } from '../base/files.ts';
import type { Coder } from '../coder/coder.ts';
import { reportOf, type TurnEnd, unsentNotice } from '../coder/endings.ts';
import {
  type Asker,
  describeRequest,
  type PermissionAnswer,
  type PermissionRequest,
  type TurnResult,
} from '../coder/events.ts';
import type { CoderState } from '../socket/protocol.ts';
import type { OpenRequest } from '../socket/view.ts';

const MAX_QUEUED = 100;
const QUEUED_CHARS = 200;

type Listeners = { onChange(): void; onNotice(text: string, isError: boolean): void };

export function createInputQueue(coder: Coder, { onChange, onNotice }: Listeners) {
  let turns = 0;
  let ending: TurnEnd = { stop: 'end' };
  /** The work in the coder's queue, in order, so the first entry is running. Only a message has `text`. */
  const pending = new Set<{ text?: string }>();
  /** The permission request that waits for an answer. It has no `answer` if only the driver may give one. */
  let open: { id: string; request: PermissionRequest; answer?(answer: PermissionAnswer): void } | undefined;
  /** Why the turn is waiting to ask the model again. Any later event ends the wait. */
  let retrying: string | undefined;

  coder.on((event) => {
    const reason = event.type === 'notice' && event.isRetry ? event.text : undefined;
    if (reason === retrying) return;
    retrying = reason;
    onChange();
  });

  const ask: Asker = (request, signal) =>
    new Promise((resolve) => {
      const withdraw = () => answer('deny');
      function answer(given: PermissionAnswer): void {
        signal.removeEventListener('abort', withdraw);
        open = undefined;
        onChange();
        resolve(given);
      }
      signal.addEventListener('abort', withdraw);
      open = { id: uniqueId(), request, answer };
      onChange();
    });

  /** Shows a request for as long as the driver takes over it. One that a policy answers at once is never shown. */
  const showWhileAsking =
    (askDriver: Asker): Asker =>
    async (request, signal) => {
      const shown = { id: uniqueId(), request };
      const showing = setImmediate(() => {
        open = shown;
        onChange();
      });
      try {
        return await askDriver(request, signal);
      } finally {
        clearImmediate(showing);
        if (open === shown) open = undefined;
        onChange();
      }
    };

  /**
   * Counts `work` as pending from now until it ends, so that the coder never appears `ready` between queued
   * turns. `endingOf` gives the ending to report afterwards.
   */
  async function track<T>(work: () => Promise<T>, endingOf?: (result: T) => TurnEnd, entry = {}): Promise<T> {
    pending.add(entry);
    onChange();
    try {
      const result = await work();
      ending = endingOf?.(result) ?? ending;
      return result;
    } finally {
      pending.delete(entry);
      onChange();
    }
  }

  async function takeTurn(text: string): Promise<TurnResult> {
    const result = await coder.prompt(text, ask);
    if (result.messageId === null) onNotice(unsentNotice(text), false);
    return result;
  }

  return {
    track,
    prompt(text: string): void {
      if (pending.size > MAX_QUEUED)
        throw new MusterError('failed', `${MAX_QUEUED} messages are queued already.`);
      turns++;
      const turn = () =>
        takeTurn(text).catch((error): TurnEnd => {
          const problem = toProblem(error);
          onNotice(problem.message, true);
          return { stop: 'error', problem };
        });
      void track(turn, (result) => result, { text: text.slice(0, QUEUED_CHARS) });
    },
    /** Continues a turn that broke off. The retry counts as a turn, since it has an ending of its own. */
    retry: () =>
      track(
        () => coder.retry(ask),
        (result) => {
          turns++;
          return result;
        },
      ),
    /** Runs a driver's turn. `askDriver` alone answers its requests, and its result or error goes to the caller. */
    drive: (begin: (ask: Asker) => Promise<TurnResult>, askDriver: Asker) =>
      track(() => begin(showWhileAsking(askDriver))),
    /** Answers the open request. The first answer wins, and a later one is refused. */
    answer(id: string, given: PermissionAnswer): void {
      if (open?.id !== id || !open.answer) throw new MusterError('failed', 'That request is no longer open.');
      open.answer(given);
    },
    isBusy: () => pending.size > 0,
    queued: () => [...pending].slice(1).flatMap(({ text }) => text ?? []),
    requests(): OpenRequest[] {
      if (!open) return [];
      const { reason, categories, call } = open.request;
      const summary = describeRequest(open.request);
      const isAnswerable = open.answer !== undefined;
      return [
        { id: open.id, summary, reason, categories, patch: call.patch, child: call.child, isAnswerable },
      ];
    },
    /** The state that the coder reports when it runs as an agent of the fleet. */
    state(): Omit<CoderState, 'socket'> {
      const request = open && {
        id: open.id,
        summary: describeRequest(open.request),
        action: open.request.action,
      };
      const status = request ? 'waiting' : pending.size > 0 ? 'running' : 'ready';
      return {
        conversation: coder.id,
        status,
        turns,
        request,
        usage: coder.usage,
        ...(status === 'running' && retrying && { detail: `retrying: ${retrying}` }),
        ...(status === 'ready' && reportOf(ending)),
      };
    },
  };
}
