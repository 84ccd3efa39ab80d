/** Lets the page make the server's calls and subscribe to its topics, with the types that the server declares. */
import { useEffect, useState } from 'preact/hooks';
import type { Problem } from '../../base/error.ts';
import type { CALLS, TOPICS } from '../api/index.ts';
import type { Reply } from '../api/protocol.ts';
import { type Link, subscribe, watchLink } from './connection.ts';
import { post } from './token.ts';

type Calls = typeof CALLS;
type Topics = typeof TOPICS;

export type CallName = keyof Calls;
export type InputOf<Name extends CallName> = Parameters<Calls[Name]>[1];
export type ResultOf<Name extends CallName> = Awaited<ReturnType<Calls[Name]>>;
type DataOf<Name extends keyof Topics> = Parameters<Parameters<Topics[Name]['run']>[2]>[0];

const NO_ANSWER: Problem = {
  kind: 'failed',
  message: "The server gave no answer, so it isn't known whether this was done.",
  hint: 'see whether it runs: muster web status',
};

/** Makes a call about the repository or folder `cwd`. It never rejects: a failure is a reply with a `problem`. */
export function call<Name extends CallName>(
  name: Name,
  cwd: string | undefined,
  input: InputOf<Name>,
): Promise<Reply<ResultOf<Name>>> {
  return post(name, { cwd, input })
    .then(async (response) => ({ warnings: [], ...(await response.json()) }))
    .catch(() => ({ problem: NO_ANSWER, warnings: [] }));
}

/**
 * Subscribes to a topic. With a `problem`, `value` is the last that was known. A topic that sends changes needs
 * `reduce` to apply them.
 */
export function useTopic<Name extends keyof Topics, Value = DataOf<Name>>(
  topic: Name,
  cwd: string | undefined,
  input: Parameters<Topics[Name]['run']>[1],
  reduce = (_: Value | undefined, data: DataOf<Name>): Value | undefined => data as Value,
): { value?: Value | undefined; problem?: Problem | undefined } {
  const name = JSON.stringify([topic, cwd, input]);
  const [state, setState] = useState<{
    name: string;
    value?: Value | undefined;
    problem?: Problem | undefined;
  }>({ name });
  useEffect(() => {
    let value: Value | undefined;
    return subscribe({ topic, cwd, input }, ({ data, problem }) => {
      if (!problem) value = reduce(value, data as DataOf<Name>);
      setState({ name, value, problem });
    });
  }, [name]);
  return state.name === name ? state : {};
}

/** Like `useTopic`, for a result that must not be shown unless it is known to hold. A `problem` leaves no `value`. */
export function useCurrent<Name extends keyof Topics>(
  topic: Name,
  cwd: string | undefined,
  input: Parameters<Topics[Name]['run']>[1],
): { value?: DataOf<Name> | undefined; problem?: Problem | undefined } {
  const { value, problem } = useTopic(topic, cwd, input);
  return problem ? { problem } : { value };
}

export function useLink(): Link {
  const [link, setLink] = useState<Link>('connecting');
  useEffect(() => watchLink(setLink), []);
  return link;
}
