/**
 * Works out what a Gemini CLI dialog asks. The screen shows which request is open, and the transcript has its full
 * text.
 */

import path from 'node:path';
import * as z from 'zod';
import type { Action } from '../../../base/action.ts';
import type { Dialog } from '../../dialog.ts';
import { type Proposal, proposalForFile, soleProposal } from '../../proposal.ts';
import { askToSubmit, choicesIn, readRows, SUBMIT } from '../question.ts';
import { withoutSpaces } from '../screen-text.ts';
import type { Call, Entry } from './chats.ts';
import { type Box, optionKey, readToolRequest, type ToolRequest } from './screen.ts';

const shellArgs = z.object({ command: z.string(), dir_path: z.string().optional() });
const fileArgs = z.object({ file_path: z.string() });
const questionArgs = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      type: z.string().default('choice'),
      multiSelect: z.boolean().default(false),
      options: z.array(z.object({ label: z.string(), description: z.string().default('') })).optional(),
    }),
  ),
});

/** These tools are known not to be subagents. A subagent's requests look the same, but are in another transcript. */
const PLAIN_TOOL =
  /^(run_shell_command|write_file|replace|read_file|read_many_files|list_directory|glob|grep_search|web_fetch|google_web_search|write_todos|update_topic|mcp_.*)$/;

function showsCommand({ heading, shown, isCut }: ToolRequest, command: string): boolean {
  const whole = withoutSpaces(command);
  const visible = withoutSpaces(shown.join(''));
  if (!isCut) return whole === visible;
  return whole.includes(visible) && whole.startsWith(withoutSpaces(heading.replace(/…$/, '')));
}

/** What `call` would do, if it could be the request on the screen. */
function actionOf({ name, args }: Call, request: ToolRequest): Action | undefined {
  const { tool, heading, question } = request;
  if (name === 'run_shell_command' && question === 'Allow execution of [Shell]?') {
    const shell = shellArgs.safeParse(args).data;
    if (!shell || !showsCommand(request, shell.command)) return undefined;
    return { type: 'shell', command: shell.command, cwd: shell.dir_path };
  }
  if ((name === 'write_file' && tool === 'WriteFile') || (name === 'replace' && tool === 'Edit')) {
    const file = fileArgs.safeParse(args).data?.file_path;
    return file && heading.includes(path.basename(file)) ? { type: 'write', paths: [file] } : undefined;
  }
  if (name === 'web_fetch' && tool === 'WebFetch') {
    const [url, ...more] =
      Object.values(args)
        .join(' ')
        .match(/\S+:\/\/\S+/g) ?? [];
    return url && more.length === 0 ? { type: 'fetch', url } : undefined;
  }
  const [, mcpTool, server] =
    /^Allow execution of MCP tool "(.*)" from server "(.*)"\?$/.exec(question) ?? [];
  return name === `mcp_${server}_${mcpTool}` ? { type: 'tool', name } : undefined;
}

function identify(calls: Call[], request: ToolRequest): Action | undefined {
  if (!calls.every(({ name }) => PLAIN_TOOL.test(name))) return undefined;
  const [first, ...others] = calls.flatMap((call) => actionOf(call, request) ?? []);
  return others.every((other) => JSON.stringify(other) === JSON.stringify(first)) ? first : undefined;
}

function describe(action: Action | undefined, { tool, heading, question }: ToolRequest): string {
  if (action?.type === 'shell') return `Shell: ${action.command}`;
  if (action?.type === 'write') return `${tool}: ${action.paths.join(', ')}`;
  if (action?.type === 'fetch') return `${tool}: ${action.url}`;
  return tool ? `${tool}: ${heading}` : question || 'Allow a tool?';
}

export const questionRows = (box: Box) => readRows(box, 2).rows;

/** A long list scrolls, so the choices come from the transcript if that has the question that is shown. */
function readQuestion(box: Box, calls: Call[]): Omit<Dialog, 'kind'> {
  const { rows, start } = readRows(box, 2);
  const isFrame = (line: string) => /^(← .* →|▲|\(Select all that apply\)|Enter to .*|)$/.test(line);
  const [first = '', ...rest] = box
    .slice(0, start)
    .map((line) => line.trim())
    .filter((line) => !isFrame(line))
    .slice(1);
  if (first === 'Review your answers:' && rows.length === 0)
    return { summary: askToSubmit(rest.join(' ')), choices: [SUBMIT] };
  const shown = [first, ...rest].join(' ');
  const asked = calls.flatMap(({ args }) => questionArgs.safeParse(args).data?.questions ?? []);
  const letters = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, '');
  const [match, other] =
    asked.length === 1 ? asked : asked.filter(({ question }) => letters(question) === letters(shown));
  if (match?.type === 'choice' && match.options && !other)
    return { summary: match.question, choices: match.options, multiple: match.multiSelect };
  return { summary: match?.question ?? shown, ...choicesIn(rows, /^Enter a custom value/) };
}

const pendingCalls = (reply: Entry | undefined) =>
  reply?.toolCalls.filter(({ status }) => status === 'scheduled') ?? [];

export function proposalIn(reply: Entry | undefined, { action }: Dialog): Proposal | undefined {
  const [file] = action?.type === 'write' ? action.paths : [];
  if (file === undefined) return undefined;
  const calls = pendingCalls(reply).filter(({ args }) => args.file_path === file);
  return soleProposal(calls.map(({ args }) => proposalForFile(file, args)));
}

/** `reply` is the model's latest reply, if the transcript was found. */
export function readDialog(box: Box, reply: Entry | undefined, worktree: string): Dialog {
  const calls = pendingCalls(reply);
  const request = readToolRequest(box);
  if (request) {
    const action = identify(calls, request);
    return {
      kind: 'tool',
      summary: describe(action, request),
      action,
      serial: `${reply?.id} ${request.position}`,
    };
  }
  const [first = 'A dialog is open', second = first] = box.map((line) => line.trim()).filter(Boolean);
  if (first === 'Answer Questions')
    return { kind: 'question', ...readQuestion(box, calls), serial: reply?.id };
  if (optionKey(box, 'Trust folder (') && optionKey(box, "Don't trust")) {
    const summary = 'Do you trust the files in this folder?';
    return { kind: 'trust', summary, action: { type: 'trust', folder: worktree } };
  }
  // The dialog of a usage limit says on its second line when the limit lifts.
  if (second.startsWith('Access resets at ')) return { kind: 'other', summary: `${first} ${second}` };
  return { kind: 'other', summary: first.replace(/^\? +/, '') };
}
