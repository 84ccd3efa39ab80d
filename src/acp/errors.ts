import { RequestError } from '@agentclientprotocol/sdk';
import { type Problem, problemText, toProblem } from '../base/error.ts';

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const NOT_FOUND = -32002;

/**
 * Turns a problem into a JSON-RPC error. The hint goes into the message, because clients show nothing else.
 */
export function requestError(problem: Problem, data: object = {}): RequestError {
  const code = problem.kind === 'usage' ? INVALID_PARAMS : INTERNAL_ERROR;
  return new RequestError(code, problemText(problem), { ...problem, ...data });
}

export const notFound = (sessionId: string, message: string) =>
  new RequestError(NOT_FOUND, message, { sessionId });

/**
 * Runs a request's handler, and turns what it throws into a JSON-RPC error. The SDK would otherwise answer
 * with only the words "Internal error".
 */
export async function answering<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof RequestError ? error : requestError(toProblem(error));
  }
}
