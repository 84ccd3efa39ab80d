import { useLayoutEffect, useState } from 'preact/hooks';

/** Holds a value that outlives the components that show it. A component that calls `use` is redrawn when it is set. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next: T): void {
      value = next;
      for (const listener of listeners) listener();
    },
    use(): T {
      const [, redraw] = useState({});
      useLayoutEffect(() => {
        const listener = () => redraw({});
        listeners.add(listener);
        return () => listeners.delete(listener);
      }, []);
      return value;
    },
  };
}
