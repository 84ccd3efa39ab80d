import { MusterError } from '../../base/error.ts';
import type { Usage } from '../../base/usage.ts';
import type { AssistantMessage, Message } from '../messages.ts';

export type ToolSpec = {
  name: string;
  description: string;
  /** A JSON Schema of type object. */
  parameters: Record<string, unknown>;
};

export type ModelRequest = {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** Requests with the same key start with the same text, which helps a provider to find it in its cache. */
  cacheKey?: string | undefined;
  signal: AbortSignal;
  onText(delta: string): void;
  onReasoning(delta: string): void;
  /** Called before the wait that precedes each retry. */
  onRetry(reason: string): void;
};

/** The ids of a reply's tool calls differ from each other and from every id in the request. */
export type Reply = { message: AssistantMessage; usage: Usage; stop: 'end' | 'length' | 'refusal' };

export type Model = {
  /** The id has the form PROVIDER/NAME. */
  id: string;
  contextTokens: number;
  /** Tells the user how to give this model a larger context. Absent if they can't. */
  contextHint?: string | undefined;
  /** Rejects with a ModelError, or with anything once the signal has aborted. */
  complete(request: ModelRequest): Promise<Reply>;
};

export const NEEDS_TOOLS =
  'choose a model that can call tools, and turn tool calls on in its server; see: muster models';

export class ModelError extends MusterError {
  /** Only `overflow` means that a shorter request would work. */
  readonly reason: 'overflow' | 'rate-limit' | 'auth' | 'other';

  constructor(reason: ModelError['reason'], message: string, hint?: string) {
    super('failed', message, { hint });
    this.reason = reason;
  }
}
