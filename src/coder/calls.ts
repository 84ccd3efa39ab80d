/** Runs the model's tool calls: each is prepared, checked, shown to the user, permitted and then run. */
import * as z from 'zod';
import { MusterError, toProblem } from '../base/error.ts';
import { parseJson } from '../base/files.ts';
import { nearest } from '../base/text/words.ts';
import type { CallView } from './events.ts';
import { Denial, permit } from './gate.ts';
import type { CallResult, ToolCall } from './messages.ts';
import { toPatch } from './patch.ts';
import { knowsFile, unseenEdit } from './seen-files.ts';
import { fitsMode } from './settings.ts';
import { roomFor, withoutMiddle } from './tools/bounds.ts';
import { decode, digestOf } from './tools/text-file.ts';
import { mayChange, type PreparedCall, type Tool, type ToolContext, type ToolResult } from './tools/tool.ts';
import { addMessage, type Turn } from './turn.ts';

const MAX_AT_ONCE = 8;
/** A tool that keeps within its room still needs some for the lines that say what it cut. */
const NOTE_CHARS = 1000;

function findTool(tools: readonly Tool[], wanted: string): Tool {
  const tool = tools.find(({ name }) => name === wanted);
  if (tool) return tool;
  const match = nearest(
    wanted,
    tools.map(({ name }) => name),
  );
  throw new MusterError('usage', `There is no tool ${wanted}.`, { hint: match && `did you mean ${match}?` });
}

function prepare(
  { runtime, cwd, env, id, signal, emit, model, root }: Turn,
  tool: Tool,
  call: ToolCall,
): Promise<PreparedCall> {
  const input = parseJson(z.unknown(), call.arguments.trim() || '{}');
  if (input === undefined) throw new MusterError('usage', 'The arguments are not valid JSON.');
  const notice: ToolContext['notice'] = (text, options) => emit({ type: 'notice', text, ...options });
  return tool.prepare(input, {
    runtime,
    cwd,
    env,
    turn: id,
    signal,
    notice,
    model: model.id,
    autonomy: root.settings().autonomy,
    room: roomFor(model.contextTokens),
  });
}

/**
 * Refuses to change a file that holds a provider's key. The model sees the key blanked and would write the blank back,
 * and the copy kept for a rewind would store the key.
 */
function refuseFileWithKey({ runtime }: Turn, content: Buffer): void {
  const text = decode(content)?.text ?? content.toString('latin1');
  if (runtime.redact(text) === text) return;
  throw new MusterError('failed', "That file holds a model provider's key, so it was not changed.", {
    hint: 'tell the user what to change in it',
  });
}

/** Describes a call for the user, with keys blanked. */
function describeCall({ runtime: { redact } }: Turn, { title, detail, change, confirm }: PreparedCall) {
  const words = { title: redact(title), detail: detail && redact(detail) };
  if (!change) return { ...words, patch: confirm?.patch && redact(confirm.patch) };
  const shown = (bytes: Buffer) => redact(decode(bytes)?.text ?? '(binary data)');
  const diff = {
    path: change.path,
    before: change.before && shown(change.before),
    after: shown(change.after),
  };
  return { ...words, diff, ...toPatch(diff) };
}

function refuseInPlan({ root }: Turn, tool: Tool): void {
  if (fitsMode(root.settings(), tool)) return;
  throw new Denial(
    'It was not run, because the conversation is in plan mode.',
    'This conversation is planning, so nothing may be changed.',
    'give the plan; the user switches to building',
  );
}

/** A call with `unsafe` is not run, and that text is its result. */
type Call = ToolCall & { unsafe?: string | undefined };

/** Runs one call. A failure, a denial or a cancellation is not thrown, but becomes the call's result. */
export async function runCall(
  turn: Turn,
  tools: readonly Tool[],
  { unsafe, ...call }: Call,
): Promise<CallResult> {
  const { redact } = turn.runtime;
  // Call ids are unique only within one conversation, and a child's calls are shown among its parent's.
  const id = turn.depth > 0 ? `${turn.conversation.header.id}-${call.id}` : call.id;
  let view: CallView = {
    ...call,
    id,
    arguments: redact(call.arguments),
    title: call.name,
    kind: tools.find(({ name }) => name === call.name)?.kind ?? 'other',
  };
  let isAnnounced = false;
  let hasRun = false;
  let result: ToolResult;
  let denial: string | undefined;
  try {
    turn.signal.throwIfAborted();
    if (unsafe) throw new MusterError('failed', unsafe);
    const tool = findTool(tools, call.name);
    const prepared = await prepare(turn, tool, call);
    const { change } = prepared;
    if (change?.before) refuseFileWithKey(turn, change.before);
    const isKnown = change !== undefined && knowsFile(turn, change);
    if (change && !isKnown && !prepared.isExact && !change.before?.equals(change.after))
      throw unseenEdit(turn, change);
    view = { ...view, ...describeCall(turn, prepared) };
    turn.emit({ type: 'call-start', call: view });
    isAnnounced = true;
    refuseInPlan(turn, tool);
    await permit(turn, view, prepared);
    turn.signal.throwIfAborted();
    // The mode may have changed while the question was open.
    refuseInPlan(turn, tool);
    if (change) turn.noteChange(change);
    hasRun = true;
    result = await prepared.run();
    // An exact edit may go ahead in a file that has other, unread changes. The file then stays marked as unread.
    if (isKnown) result = { ...result, seen: { path: change.path, digest: digestOf(change.after) } };
  } catch (error) {
    const { message, output, hint } = toProblem(error);
    if (error instanceof Denial && !turn.signal.aborted) denial = redact(error.forUser);
    const doubt = mayChange(view.kind) ? '; it may have been partly done' : '';
    const cancelled = `Cancelled by the user${hasRun ? doubt : ' before it ran'}.`;
    result = {
      isError: true,
      text: turn.signal.aborted
        ? cancelled
        : [message, output, hint && `hint: ${hint}`].filter(Boolean).join('\n'),
    };
  }
  const most = roomFor(turn.model.contextTokens) + NOTE_CHARS;
  const text = withoutMiddle(redact(result.text), most, 'to see them, ask for less at a time');
  const outcome = { text: text.toWellFormed(), isError: result.isError ?? false, ...(denial && { denial }) };
  if (!isAnnounced) turn.emit({ type: 'call-start', call: view });
  turn.emit({ type: 'call-end', call: view, ...outcome });
  return { ...outcome, shown: { title: view.title, kind: view.kind, patch: view.patch }, seen: result.seen };
}

/**
 * Gives every call a result, in the model's order, whatever happens. Consecutive calls that change nothing run at the
 * same time.
 */
export async function runCalls(
  turn: Turn,
  tools: readonly Tool[],
  calls: readonly Call[],
): Promise<CallResult[]> {
  const results: CallResult[] = [];
  const isInOrder = (call: ToolCall | undefined) =>
    mayChange(tools.find(({ name }) => name === call?.name)?.kind ?? 'other');
  for (let start = 0, end = 1; start < calls.length; start = end++) {
    while (!isInOrder(calls[start]) && !isInOrder(calls[end]) && end - start < MAX_AT_ONCE) end++;
    const running = calls.slice(start, end).map((call) => ({ call, result: runCall(turn, tools, call) }));
    for (const { call, result } of running) {
      addMessage(turn, { role: 'tool', callId: call.id, name: call.name, ...(await result) });
      results.push(await result);
    }
  }
  return results;
}
