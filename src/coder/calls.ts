import * as z from 'zod';
import type { Action } from '../base/action.ts';
import { MusterError, toProblem } from '../base/error.ts';
import { parseJson, realPathIfExists } from '../base/files.ts';
import { nearest } from '../base/words.ts';
import type { CallView } from './events.ts';
import { type Gated, gate } from './gate.ts';
import type { CallResult, ToolCall } from './messages.ts';
import { toPatch } from './patch.ts';
import { knowsFile, unseenEdit } from './seen-files.ts';
import { fitsMode } from './settings.ts';
import { decode, digestOf } from './tools/text-file.ts';
import { mayChange, type PreparedCall, type Tool, type ToolContext, type ToolResult } from './tools/tool.ts';
import { addMessage, type Turn } from './turn.ts';

const MAX_AT_ONCE = 8;
const CUT_WARNING = '; the change is too large to show whole, and a yes also allows the part that is cut';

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
  });
}

/** The model sees a key blanked, and would write that back. The restore point would store the key too. */
function refuseFileWithKey({ runtime }: Turn, content: Buffer): void {
  const text = decode(content)?.text ?? content.toString('latin1');
  if (runtime.redact(text) === text) return;
  throw new MusterError('failed', "That file holds a model provider's key, so it was not changed.", {
    hint: 'tell the user what to change in it',
  });
}

/** What the user sees of a call, with keys blanked. */
function present({ runtime: { redact } }: Turn, { title, detail, change, confirm }: PreparedCall) {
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
  throw new MusterError('failed', 'This conversation is planning, so nothing may be changed.', {
    hint: 'give the plan; the user switches to building',
  });
}

/** Throws unless the call may go ahead. */
async function permit(turn: Turn, call: CallView, { action, confirm }: PreparedCall): Promise<void> {
  if (!action) return;
  const { runtime, cwd, root, signal } = turn;
  const scope = {
    worktree: cwd,
    home: realPathIfExists(runtime.paths.home) ?? runtime.paths.home,
    rules: runtime.config.approvals ?? {},
  };
  function judge(action: Action): Gated {
    const gated = gate(action, {
      ...scope,
      autonomy: root.settings().autonomy,
      grants: root.conversation.thread.grants,
    });
    return confirm && gated.verdict !== 'deny'
      ? { verdict: 'ask', reason: confirm.reason, categories: [] }
      : gated;
  }
  let { verdict, reason } = judge(action);
  if (verdict === 'ask') {
    // One question at a time, and an earlier answer may have settled this one.
    await root.askInTurn(async () => {
      signal.throwIfAborted();
      const now = judge(action);
      const request = { call, action, ...now, reason: now.reason + (call.isPatchCut ? CUT_WARNING : '') };
      const answer = now.verdict === 'allow' ? 'once' : await untilAborted(root.ask(request, signal), signal);
      if (answer === 'conversation') root.conversation.append({ type: 'grant', categories: now.categories });
      [verdict, reason] =
        answer === 'deny' ? ['deny', `${now.reason}, and the user did not allow it`] : ['allow', ''];
    });
  }
  if (verdict === 'allow') return;
  root.denied.push(call.title);
  throw new MusterError('failed', `Denied: ${reason}.`, {
    hint: "don't try to get round this; do without it, or tell the user what you need",
  });
}

function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export async function runCall(turn: Turn, tools: readonly Tool[], call: ToolCall): Promise<CallResult> {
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
  let [isAnnounced, hasRun] = [false, false];
  let result: ToolResult;
  try {
    turn.signal.throwIfAborted();
    const tool = findTool(tools, call.name);
    const prepared = await prepare(turn, tool, call);
    const { change } = prepared;
    if (change?.before) refuseFileWithKey(turn, change.before);
    const isKnown = change !== undefined && knowsFile(turn, change);
    if (change && !isKnown && !prepared.isExact && !change.before?.equals(change.after))
      throw unseenEdit(turn, change);
    view = { ...view, ...present(turn, prepared) };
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
    // After an exact edit beside one that the model missed, it still doesn't know the whole file.
    if (isKnown) result = { ...result, seen: { path: change.path, digest: digestOf(change.after) } };
  } catch (error) {
    const { message, output, hint } = toProblem(error);
    const doubt = mayChange(view.kind) ? '; it may have been partly done' : '';
    const cancelled = `Cancelled by the user${hasRun ? doubt : ' before it ran'}.`;
    result = {
      isError: true,
      text: turn.signal.aborted
        ? cancelled
        : [message, output, hint && `hint: ${hint}`].filter(Boolean).join('\n'),
    };
  }
  const outcome = { text: redact(result.text).toWellFormed(), isError: result.isError ?? false };
  if (!isAnnounced) turn.emit({ type: 'call-start', call: view });
  turn.emit({ type: 'call-end', call: view, ...outcome });
  return { ...outcome, shown: { title: view.title, kind: view.kind, patch: view.patch }, seen: result.seen };
}

/** Gives every call a result, in the model's order, whatever happens. Neighbours that only look run together. */
export async function runCalls(
  turn: Turn,
  tools: readonly Tool[],
  calls: readonly ToolCall[],
): Promise<void> {
  const isInOrder = (call: ToolCall | undefined) =>
    mayChange(tools.find(({ name }) => name === call?.name)?.kind ?? 'other');
  for (let start = 0, end = 1; start < calls.length; start = end++) {
    while (!isInOrder(calls[start]) && !isInOrder(calls[end]) && end - start < MAX_AT_ONCE) end++;
    const running = calls.slice(start, end).map((call) => ({ call, result: runCall(turn, tools, call) }));
    for (const { call, result } of running) {
      addMessage(turn, { role: 'tool', callId: call.id, name: call.name, ...(await result) });
    }
  }
}
