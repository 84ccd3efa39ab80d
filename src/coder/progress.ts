/** Notices a model that is getting nowhere. It is told so first, and if that doesn't help, the turn stops. */
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { parseJson } from '../base/files.ts';
import { type AssistantMessage, type CallResult, isEmptyReply, type ToolCall } from './messages.ts';
import { NEEDS_TOOLS } from './models/model.ts';
import { mayChange, type Tool } from './tools/tool.ts';
import { addAside, type Turn } from './turn.ts';

const MOST_BAD_REPLIES = 3;

const BAD_REPLIES = {
  empty: {
    problem: 'was empty',
    advice: 'Go on with the task, or if it is done, say what you did.',
    hint: 'try again, or use another model',
  },
  written: {
    problem: 'had a tool call written as text, which is never run',
    advice: 'Make it as a real tool call. If you meant it as text, say so.',
    hint: NEEDS_TOOLS,
  },
};

/** After how many identical calls with identical results the model is told, and the turn stops. */
const STRICT = { tell: 3, stop: 5 };
/** A command or a read may be repeated for a good reason, such as waiting for a build. */
const LENIENT = { tell: 10, stop: 20 };

const READS = ['read_file', 'list_dir', 'find_files', 'search'];

const writtenCallSchema = z.union([
  z.object({ name: z.string(), arguments: z.json() }),
  z.object({ name: z.string(), parameters: z.json() }),
]);

/** Whether a reply is a call that its server failed to parse. It could be a quotation, so it is not taken for a call. */
function isWrittenCall(reply: string, tools: readonly Tool[]): boolean {
  const text = reply.trim();
  if (/<\/(tool_call|function)>$/.test(text) && /^<(tool_call>|function=)/m.test(text)) return true;
  const call = parseJson(writtenCallSchema, text.replace(/^```(json)?|```$/g, ''));
  return tools.some(({ name }) => name === call?.name);
}

/** The order of the arguments makes no difference. */
function signatureOf(call: ToolCall, { text }: CallResult): string {
  const fields = parseJson(z.record(z.string(), z.unknown()), call.arguments);
  const sorted = fields && Object.entries(fields).sort(([a], [b]) => a.localeCompare(b));
  return JSON.stringify([call.name, sorted ?? call.arguments, text]);
}

/** Follows one turn. Its methods throw when the turn must stop. */
export function watchProgress(turn: Turn, tools: readonly Tool[]) {
  const repeats = new Map<string, { count: number; isEdit: boolean }>();
  let badReplies = 0;

  /** Returns true for a reply that is no answer, and tells the model so. */
  function mustAskAgain(reply: AssistantMessage): boolean {
    const isWritten = reply.toolCalls.length === 0 && isWrittenCall(reply.text, tools);
    if (!isWritten && !isEmptyReply(reply)) {
      badReplies = 0;
      return false;
    }
    const { problem, advice, hint } = BAD_REPLIES[isWritten ? 'written' : 'empty'];
    if (++badReplies === MOST_BAD_REPLIES)
      throw new MusterError('failed', `The model was asked ${badReplies} times, and its reply ${problem}.`, {
        hint,
      });
    addAside(turn, `Your reply ${problem}. ${advice}`);
    turn.emit({ type: 'notice', text: `The model's reply ${problem}. Asking again.` });
    return true;
  }

  /** After a change, an earlier call may turn out differently. Only an edit counts for edits, since `cat` is a command. */
  function forgetAfterChange(kind: Tool['kind']): void {
    for (const [signature, { isEdit }] of repeats) if (kind === 'edit' || !isEdit) repeats.delete(signature);
  }

  function checkRepeats(calls: readonly ToolCall[], results: readonly CallResult[]): void {
    turn.signal.throwIfAborted();
    // Twins in one reply count once, because the model has not yet seen the result of either.
    const counted = new Set<string>();
    for (const [n, result] of results.entries()) {
      const call = calls[n];
      if (!call) continue;
      const kind = tools.find(({ name }) => name === call.name)?.kind ?? 'other';
      if (!result.isError && mayChange(kind)) forgetAfterChange(kind);
      const signature = signatureOf(call, result);
      if (counted.has(signature) || !(result.isError || READS.includes(call.name))) continue;
      counted.add(signature);
      const count = (repeats.get(signature)?.count ?? 0) + 1;
      repeats.set(signature, { count, isEdit: kind === 'edit' });
      const limits = result.isError && kind !== 'execute' ? STRICT : LENIENT;
      const repeated = `the same ${call.name} call ${count} times, with the same ${result.isError ? 'error' : 'result'}`;
      if (count === limits.tell)
        addAside(
          turn,
          `You have made ${repeated}. Don't make it again: try another way, or say what is stopping you.`,
        );
      if (count >= limits.stop) {
        throw new MusterError('failed', `The turn stopped, because the model made ${repeated}.`, {
          hint: 'tell it what to do differently, or use another model',
        });
      }
    }
  }

  return { mustAskAgain, checkRepeats };
}
