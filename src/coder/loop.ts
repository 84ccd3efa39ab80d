/** The loop of one turn: ask the model, run its calls, and compact the conversation when it nears the context limit. */
import { MusterError, toProblem } from '../base/error.ts';
import type { Usage } from '../base/usage.ts';
import type { Threshold } from '../config/coder.ts';
import { BudgetError } from './budget.ts';
import { runCalls } from './calls.ts';
import { estimateTokens, summarise, textsOf, tokenLimit, visibleMessages } from './context.ts';
import { NO_USAGE, type Thread } from './conversations/log.ts';
import type { TurnResult } from './events.ts';
import { readMentions } from './mentions.ts';
import { isEmptyReply } from './messages.ts';
import { ModelError, type Reply } from './models/model.ts';
import {
  describeLeftOut,
  hintForOverflow,
  type Preamble,
  preambleOf,
  updateInstructions,
} from './preamble.ts';
import { watchProgress } from './progress.ts';
import type { Tool } from './tools/tool.ts';
import { addMessage, newMessageId, type Turn } from './turn.ts';

const DEFAULT_THRESHOLD: Threshold = { kind: 'share', amount: 0.9 };

const isOverflow = (error: unknown): error is ModelError =>
  error instanceof ModelError && error.reason === 'overflow';

function charge({ conversation, root }: Turn, usage: Usage): void {
  root.budget.spend(usage);
  for (const log of new Set([conversation, root.conversation])) log.append({ type: 'usage', ...usage });
}

/** The last message that a new summary would cover. One that the model has yet to answer stays as it is. */
function lastToSummarise({ messages, compactions }: Thread) {
  const through = messages.findLast((message) => message.role !== 'user');
  return through?.id === compactions.at(-1)?.through ? undefined : through;
}

/**
 * Summarises the conversation so far, and returns the summary, or undefined if there is nothing new to summarise. Call
 * it only between steps, when every call has its result.
 */
export async function compact(turn: Turn): Promise<string | undefined> {
  const { thread } = turn.conversation;
  const through = lastToSummarise(thread);
  if (!through) return undefined;
  const messages = thread.messages.slice(0, thread.messages.indexOf(through) + 1);
  const watcher = {
    signal: turn.signal,
    onRetry: (text: string) => turn.emit({ type: 'notice', text, isRetry: true }),
  };
  const text = await summarise(turn.model, visibleMessages({ ...thread, messages }), watcher, (usage) =>
    charge(turn, usage),
  );
  const summary = turn.runtime.redact(text);
  turn.conversation.append({ type: 'compaction', through: through.id, summary });
  turn.emit({ type: 'notice', text: 'The conversation so far was summarised to make room.' });
  return summary;
}

async function tryCompact(turn: Turn): Promise<boolean> {
  try {
    return (await compact(turn)) !== undefined;
  } catch (error) {
    turn.signal.throwIfAborted();
    turn.emit({
      type: 'notice',
      text: `The conversation couldn't be summarised, and stays whole: ${toProblem(error).message}`,
    });
    return false;
  }
}

async function askModel(turn: Turn, { system, tools }: Preamble): Promise<Reply> {
  const { emit, signal } = turn;
  const messageId = newMessageId();
  const reply = await turn.model.complete({
    system,
    messages: visibleMessages(turn.conversation.thread),
    tools,
    cacheKey: turn.conversation.header.id,
    signal,
    onText: (delta) => emit({ type: 'text', messageId, delta }),
    onReasoning: (delta) => emit({ type: 'reasoning', messageId, delta }),
    onRetry(text) {
      emit({ type: 'restart', messageId });
      emit({ type: 'notice', text, isRetry: true });
    },
  });
  charge(turn, reply.usage);
  signal.throwIfAborted();
  if (isEmptyReply(reply.message) && reply.stop === 'end') emit({ type: 'restart', messageId });
  else addMessage(turn, reply.message, messageId);
  return reply;
}

/** Counts the tokens in the context: the provider's last count, plus an estimate of what has been added since. */
function usedTokens({ conversation }: Turn, fixed: string[]): number {
  const { thread, measured } = conversation;
  const since =
    measured?.compactions === thread.compactions.length
      ? thread.messages.findIndex(({ id }) => id === measured.messageId)
      : -1;
  if (measured && since >= 0)
    return measured.tokens + estimateTokens(...thread.messages.slice(since + 1).flatMap(textsOf));
  return estimateTokens(fixed.join(''), visibleMessages(thread).flatMap(textsOf).join(''));
}

function reportUsage(turn: Turn, fixed: string[]): void {
  turn.emit({
    type: 'usage',
    usage: turn.conversation.thread.usage ?? NO_USAGE,
    usedTokens: usedTokens(turn, fixed),
    contextTokens: turn.model.contextTokens,
  });
}

export async function measure(turn: Turn): Promise<void> {
  reportUsage(turn, (await preambleOf(turn, turn.toolsFor(turn))).fixed);
}

/** Asks the model with the instructions as they now stand, which a compaction renews. */
async function askAfresh(turn: Turn, all: Tool[]): Promise<Reply> {
  await updateInstructions(turn);
  const preamble = await preambleOf(turn, all);
  return askModel(turn, preamble).catch((error) => {
    if (!isOverflow(error) || lastToSummarise(turn.conversation.thread)) throw error;
    const hint = hintForOverflow(turn, preamble, usedTokens(turn, preamble.fixed));
    throw new MusterError('failed', error.message, { hint });
  });
}

async function step(turn: Turn, all: Tool[], compaction: { isWorthTrying: boolean }): Promise<Reply> {
  const { conversation, model } = turn;
  turn.root.budget.step();
  const { fixed } = await preambleOf(turn, all);
  const { enabled = true, threshold = DEFAULT_THRESHOLD } = turn.runtime.config.autoCompact ?? {};
  const isOver = () => usedTokens(turn, fixed) >= tokenLimit(threshold, model.contextTokens);
  // If compaction fails or doesn't get below the threshold, it is not tried again in this turn: that would only cost
  // more.
  if (enabled && compaction.isWorthTrying && isOver() && conversation.thread.messages.length > 1)
    compaction.isWorthTrying = (await tryCompact(turn)) && !isOver();

  const reply = await askAfresh(turn, all).catch(async (error) => {
    if (enabled && isOverflow(error) && (await tryCompact(turn))) return askAfresh(turn, all);
    throw error;
  });
  const { thread } = conversation;
  const { inputTokens, outputTokens } = reply.usage;
  if (inputTokens !== null) {
    conversation.measured = {
      tokens: inputTokens + (outputTokens ?? 0),
      messageId: thread.messages.at(-1)?.id,
      compactions: thread.compactions.length,
    };
  }
  reportUsage(turn, fixed);
  return reply;
}

/** Marks the calls that must not run. The last call of a reply that was cut off may be a part that looks whole. */
function callsOf({ message: { toolCalls }, stop }: Reply) {
  return toolCalls.map((call, n) => {
    if (stop === 'refusal') return { ...call, unsafe: 'Not run, because the reply ended in a refusal.' };
    if (stop === 'end' || n < toolCalls.length - 1) return call;
    return {
      ...call,
      unsafe: 'Not run, because the reply was cut off at the output limit. Do it in smaller calls.',
    };
  });
}

type LoopResult = Pick<TurnResult, 'stop' | 'text' | 'problem' | 'endedByDenial'>;

/** Asks the model and runs its calls until it makes no more. However the loop ends, every call has a result. */
export async function runLoop(turn: Turn): Promise<LoopResult> {
  const tools = turn.toolsFor(turn);
  const compaction = { isWorthTrying: true };
  const progress = watchProgress(turn, tools);
  let text = '';
  let wasDenied = false;
  try {
    if (turn.depth === 0) {
      await readMentions(turn);
      const preamble = await preambleOf(turn, tools);
      if (preamble.leftOut.length > 0) turn.root.noticeOnce(describeLeftOut(turn, preamble));
    }
    for (;;) {
      turn.signal.throwIfAborted();
      const reply = await step(turn, tools, compaction);
      const { message, stop } = reply;
      if (message.text.trim()) text = turn.runtime.redact(message.text);
      if (stop === 'end' && progress.mustAskAgain(message)) continue;
      if (message.toolCalls.length === 0) return { stop, text, ...(wasDenied && { endedByDenial: true }) };
      const deniedBefore = turn.root.denied.length;
      const results = await runCalls(turn, tools, callsOf(reply));
      if (stop === 'refusal') return { stop, text };
      wasDenied = turn.root.denied.length > deniedBefore;
      progress.checkRepeats(message.toolCalls, results);
    }
  } catch (error) {
    if (turn.signal.aborted) return { stop: 'cancelled', text };
    return { stop: error instanceof BudgetError ? 'budget' : 'error', text, problem: toProblem(error) };
  }
}
