import { useEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { type CallName, call, type InputOf, type ResultOf, useLink } from '../api.ts';

/**
 * Makes a call that only reads, and repeats it when `version` changes or the connection comes back. Calls don't
 * overlap, and none is made until `isReady`.
 */
export function useQuery<Name extends CallName>(
  name: Name,
  cwd: string | undefined,
  input: InputOf<Name>,
  version: unknown = '',
  isReady = true,
): { value?: ResultOf<Name>; problem?: Problem } {
  const key = JSON.stringify([name, cwd, input, isReady]);
  const [state, setState] = useState<{ key?: string; value?: ResultOf<Name>; problem?: Problem }>({});
  const queue = useRef(Promise.resolve());
  const isOffline = useLink() === 'offline';
  useEffect(() => {
    let isWanted = isReady;
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      const reply = await call(name, cwd, input);
      setState('problem' in reply ? { key, problem: reply.problem } : { key, value: reply.result });
    });
    return () => {
      isWanted = false;
    };
  }, [key, version, isOffline]);
  return state.key === key ? state : {};
}
