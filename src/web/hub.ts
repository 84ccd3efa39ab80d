/**
 * Runs each topic once, however many pages subscribe to it. A page that can't keep up misses the changes, and is sent
 * the whole value when it has room again, so that the server never buffers without bound.
 */
import { MusterError, type Problem, toProblem } from '../base/error.ts';
import type { Topic, WebContext } from './api/define.ts';
import type { Frame } from './api/protocol.ts';
import type { Wanted } from './requests.ts';

/** The unsent text for one page is at most twice this limit, plus one whole value and one change. */
export const MAX_IN_FLIGHT_CHARS = 256 * 1024;

/** Settles once the text has left this process, or has failed to. */
type Write = (text: string) => Promise<unknown>;

/** One page's subscription. It `isCurrent` while the page has had the whole value and every change since. */
type Subscriber = { source: Source; isCurrent: boolean; take(data: unknown): void; end(): void };

/** One run of a topic, with its latest whole value. */
type Source = { whole?: unknown; problem?: Problem; subscribers: Set<Subscriber>; stop(): void };

export type Hub = ReturnType<typeof createHub>;

export function createHub(topics: Record<string, Topic>, contextFor: (wanted: Wanted[number]) => WebContext) {
  const sources = new Map<string, Source>();

  function openSource(name: string, wanted: Wanted[number]): Source {
    const stopping = new AbortController();
    const source: Source = {
      subscribers: new Set(),
      stop() {
        if (sources.get(name) === source) sources.delete(name);
        stopping.abort();
      },
    };
    let last: string | undefined;
    async function run(): Promise<never> {
      const topic = Object.hasOwn(topics, wanted.topic) ? topics[wanted.topic] : undefined;
      if (!topic) throw new MusterError('usage', `There is no topic ${wanted.topic}.`);
      const ctx = { ...contextFor(wanted), signal: stopping.signal };
      await topic.run(ctx, wanted.input as never, (data) => {
        const text = topic.fold ? undefined : JSON.stringify(data);
        if (text !== undefined && text === last) return;
        last = text;
        source.whole = topic.fold ? topic.fold(source.whole, data) : data;
        for (const subscriber of source.subscribers) subscriber.take(data);
      });
      throw new MusterError('interrupted', 'It has ended.');
    }
    run().catch((error) => {
      source.stop();
      source.problem = toProblem(error);
      for (const subscriber of source.subscribers) subscriber.end();
    });
    sources.set(name, source);
    return source;
  }

  /** Serves one page, whose frames go to `write`. */
  function connect(write: Write) {
    const subscribers = new Map<string, Subscriber>();
    // Changes are counted apart, so that a large whole value doesn't hold up the next change and force another whole.
    const inFlight = { changes: 0, others: 0 };
    const hasRoom = () => inFlight.changes + inFlight.others <= MAX_IN_FLIGHT_CHARS;

    function send(frame: Frame, kind: keyof typeof inFlight = 'others'): void {
      const text = JSON.stringify(frame);
      const { length } = text;
      inFlight[kind] += length;
      const sent = () => {
        inFlight[kind] -= length;
        catchUp();
      };
      write(text).then(sent, () => {});
    }

    function catchUp(): void {
      for (const [key, subscriber] of [...subscribers]) {
        if (!hasRoom()) return;
        const { whole, problem } = subscriber.source;
        if (!subscriber.isCurrent && whole !== undefined) {
          subscriber.isCurrent = true;
          // The subscriber moves to the end of the map, so that a busy topic can't starve the rest.
          subscribers.delete(key);
          subscribers.set(key, subscriber);
          send({ key, data: whole });
        }
        if (problem) {
          leave(key, subscriber);
          send({ key, problem });
        }
      }
    }

    function subscribe(wanted: Wanted[number]): void {
      const { key, topic, cwd, input } = wanted;
      const name = JSON.stringify([topic, cwd, input]);
      const subscriber: Subscriber = {
        source: sources.get(name) ?? openSource(name, wanted),
        isCurrent: false,
        take(data) {
          subscriber.isCurrent &&= inFlight.changes <= MAX_IN_FLIGHT_CHARS;
          if (subscriber.isCurrent) send({ key, data }, 'changes');
          else catchUp();
        },
        end: catchUp,
      };
      subscriber.source.subscribers.add(subscriber);
      subscribers.set(key, subscriber);
    }

    function leave(key: string, subscriber: Subscriber): void {
      const { source } = subscriber;
      subscribers.delete(key);
      source.subscribers.delete(subscriber);
      if (source.subscribers.size === 0) source.stop();
    }

    /** Subscribes before it unsubscribes, so that a topic that is wanted again under a new key keeps running. */
    function want(list: Wanted): void {
      const keys = new Set(list.map(({ key }) => key));
      for (const wanted of list) if (!subscribers.has(wanted.key)) subscribe(wanted);
      for (const [key, subscriber] of subscribers) if (!keys.has(key)) leave(key, subscriber);
      catchUp();
    }

    return { want, beat: () => hasRoom() && send({}), close: () => want([]) };
  }

  return { connect };
}
