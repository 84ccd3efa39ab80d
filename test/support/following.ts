import { expect, onTestFinished } from 'vitest';

/** Subscribes through `follow(onUpdate, signal)` until the test ends, and keeps every update. */
export function subscribe(follow) {
  const stop = new AbortController();
  const updates = [];
  const done = follow((update) => updates.push(update), stop.signal);
  onTestFinished(() => {
    stop.abort();
    return done;
  });
  const statuses = () =>
    Object.fromEntries(updates.at(-1)?.statuses.map(({ agent, status }) => [agent.name, status]) ?? []);
  return { updates, shows: (expected) => expect.poll(statuses).toEqual(expected) };
}
