import type { Context } from '../../fleet/context.ts';
import type { Conversations } from './conversations.ts';
import type { Judgements } from './judgements.ts';

/** The context of one call or topic. A call gets the server's signal, so closing a tab can't stop a landing halfway. */
export type WebContext = Context & {
  /** The real paths of the folders given to `muster web`. */
  roots: readonly string[];
  conversations: Conversations;
  judgements: Judgements;
};

/** The function behind a route. It must check its own input, which comes straight from the request. */
export type Call = (ctx: WebContext, input: never) => unknown;

/** A value that changes over time. One run of it serves all the pages that subscribe with the same input. */
export type Topic<Input = never, Data = unknown> = {
  /** Checks `input`, and sends until the signal aborts. If it ends sooner, the pages subscribe again. */
  run(ctx: WebContext, input: Input, send: (data: Data) => void): Promise<void>;
  /** Applies a change to the whole value so far. A topic without `fold` sends the whole value in every message. */
  fold?(whole: Data | undefined, data: Data): Data | undefined;
};
