/** Works out what a Claude Code dialog asks. The screen shows which request is open, and a hook gives its full text. */

import path from 'node:path';
import * as z from 'zod';
import type { Action } from '../../../base/action.ts';
import { widthOf } from '../../../base/text/text-width.ts';
import type { Answer, Signals } from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { countEvents, payloadsOf } from '../../events.ts';
import { type Proposal, proposalForFile, soleProposal } from '../../proposal.ts';
import { askToSubmit, choicesIn, readRows, SUBMIT } from '../question.ts';
import { withoutSpaces } from '../screen-text.ts';
import { endingByHooks } from './ending.ts';
import type { ProcessStatus } from './files.ts';
import type { Panel } from './screen.ts';

const requestSchema = z.object({
  cwd: z.string(),
  tool_name: z.string(),
  tool_input: z.looseObject({
    command: z.string().optional().catch(undefined),
    file_path: z.string().optional().catch(undefined),
    notebook_path: z.string().optional().catch(undefined),
    url: z.string().optional().catch(undefined),
  }),
});
type Request = z.infer<typeof requestSchema>;
type Described = { summary: string; action: Action };

export const ANSWERS: Record<Answer, RegExp> = {
  approve: /^Yes(, I trust this \w+)?$/,
  deny: /^No(,|$| \()/,
};

const WRITERS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
/** A hook's time is in whole seconds, and it may run just before its dialog opens. */
const CLOCK_SLACK_MS = 1500;

export const asksForTrust = ({ title = '' }: Panel) => /^Trust this (folder|repository)\?$/.test(title);

/** All that a panel says, however it is wrapped. Claude Code draws a bar beside text that takes several rows. */
const textOf = ({ lines }: Panel) => withoutSpaces(lines.join('')).replaceAll('│', '');

/** Whether the panel's rows show this command, with the same line breaks. Only the end of a tall command is visible. */
function showsCommand({ body, title, width }: Panel, command: string): boolean {
  const rows = body.filter((row) => row.trim() !== '');
  if (rows.length === 0 || (title !== undefined && !title.startsWith('Bash command'))) return false;
  const lines = command.split('\n').map(withoutSpaces).filter(Boolean);
  for (const line of lines.reverse()) {
    let rest = line;
    let below: string | undefined;
    while (rest !== '') {
      const row = rows.pop();
      if (row === undefined) return title === undefined;
      // A row wraps only when the next word doesn't fit on it.
      const isFull = below === undefined || widthOf(row + below.trim().split(' ')[0]) > width - 10;
      if (!isFull || !rest.endsWith(withoutSpaces(row))) return false;
      rest = rest.slice(0, -withoutSpaces(row).length);
      below = row;
    }
  }
  return rows.length === 0;
}

/** Describes a request from a hook, or returns undefined if the panel can't be showing that request. */
function describe({ cwd, tool_name: tool, tool_input: input }: Request, panel: Panel): Described | undefined {
  const text = textOf(panel);
  const body = withoutSpaces(panel.body.join(''));
  const named = input.file_path ?? input.notebook_path;
  const { command, url } = input;

  if (tool === 'Bash') {
    if (command === undefined || !showsCommand(panel, command)) return undefined;
    return { summary: `Run: ${command}`, action: { type: 'shell', command, cwd } };
  }
  if (panel.title?.startsWith('Bash command')) return undefined;
  if (tool === 'Read' || WRITERS.includes(tool)) {
    // A path that starts with ~ is not trusted to match, because Claude Code expands it in its own way.
    if (named === undefined || named.startsWith('~')) return undefined;
    const file = path.resolve(cwd, named);
    const name = withoutSpaces(path.basename(file));
    const isShown =
      tool === 'Read'
        ? body.startsWith('Read(') && (body.includes(`/${name}`) || body.includes(`(${name}`))
        : withoutSpaces(panel.question).endsWith(`${name}?`);
    const type = tool === 'Read' ? 'read' : 'write';
    return isShown ? { summary: `${tool}: ${file}`, action: { type, paths: [file] } } : undefined;
  }
  if (tool === 'WebFetch') {
    if (url === undefined || !body.startsWith(`url:${withoutSpaces(url)}prompt:`)) return undefined;
    return { summary: `Fetch: ${url}`, action: { type: 'fetch', url } };
  }
  const plain = (words: string) => words.toLowerCase().replace(/[^a-z0-9]/g, '');
  const parts = tool.replace(/^mcp__/, '').split('__');
  const isNamed = panel.title !== undefined && parts.every((part) => plain(text).includes(plain(part)));
  return isNamed ? { summary: `Use: ${tool}`, action: { type: 'tool', name: tool } } : undefined;
}

/** No hook fires when a request is answered, so only a request's time distinguishes an open one from an old one. */
function requestsSince({ events }: Signals, since: number | undefined): Request[] {
  const fresh = since === undefined ? [] : events.filter(({ at }) => at > since - CLOCK_SLACK_MS);
  return payloadsOf(fresh, 'PermissionRequest', requestSchema);
}

export function proposal(signals: Signals, { action, since }: Dialog): Proposal | undefined {
  const [file] = action?.type === 'write' ? action.paths : [];
  if (file === undefined) return undefined;
  const requests = requestsSince(signals, since).filter(
    ({ cwd, tool_name, tool_input }) =>
      WRITERS.includes(tool_name) && path.resolve(cwd, tool_input.file_path ?? '') === file,
  );
  return soleProposal(requests.map(({ tool_input }) => proposalForFile(file, tool_input)));
}

function toolDialog(panel: Panel, signals: Signals, own: ProcessStatus | undefined): Dialog {
  const since = own?.status === 'waiting' ? own.statusUpdatedAt : undefined;
  const candidates = requestsSince(signals, since).flatMap((request) => describe(request, panel) ?? []);
  const isCertain = new Set(candidates.map(({ action }) => JSON.stringify(action))).size === 1;
  const serial = `${since ?? countEvents(signals.events, 'PermissionRequest')} ${panel.position}`;
  const rows = panel.body.length > 0 ? panel.body : panel.lines.slice(1, 2);
  const body = rows.join(' ').replace(/\s+/g, ' ').trim();
  const shown = /^Do you want to (proceed|allow)/.test(panel.question) && body;
  const summary = shown ? `${panel.title ?? '…'}: ${shown}` : panel.question;
  return { kind: 'tool', summary, ...(isCertain && candidates[0]), serial, since };
}

export const questionRows = ({ rows }: Panel) => readRows(rows, 4).rows;

function questionDialog(panel: Panel, since: number | undefined): Dialog {
  const rows = questionRows(panel);
  const text = panel.question.replaceAll('│', '').replace(/ +/g, ' ').trim();
  const common = { kind: 'question', serial: since, since } as const;
  if (rows.map(({ label }) => label).join() === `${SUBMIT.label},Cancel`)
    return { ...common, summary: askToSubmit(text), choices: [SUBMIT] };
  return { ...common, summary: text || 'A question', ...choicesIn(rows, /^Type something/) };
}

export function readDialog(panel: Panel, signals: Signals, own: ProcessStatus | undefined): Dialog {
  const { title, question, options, lines } = panel;
  const since = own?.status === 'waiting' ? own.statusUpdatedAt : undefined;
  const isYesOrNo = Object.values(ANSWERS).every((label) =>
    options.some((option) => label.test(option.label)),
  );

  if (isYesOrNo && asksForTrust(panel)) {
    const { worktree, events } = signals;
    const isWorktree = textOf(panel).includes(`/${withoutSpaces(path.basename(worktree))}`);
    const action: Action | undefined = isWorktree ? { type: 'trust', folder: worktree } : undefined;
    return { kind: 'trust', summary: title ?? '', action, serial: events[0]?.at };
  }
  // The model chooses a question's words and options, so a question can look like a permission request.
  const isQuestion =
    own?.waitingFor === 'input needed' || lines.some((line) => /^(❯ )?\d+\. Type something/.test(line));
  if (isQuestion) return questionDialog(panel, since);
  // The menu at a usage limit doesn't say when the limit lifts, but the error that ended the turn does.
  if (options.some(({ label }) => label.startsWith('Stop and wait for limit to reset'))) {
    const summary = `Usage limit reached. ${endingByHooks(signals.events)?.detail ?? ''}`.trim();
    return { kind: 'other', summary, serial: since, since };
  }
  // The offer to use an API key is worded like a request, but its options have no numbers.
  const isNumbered = lines.some((line) => /^(❯ )?1\. /.test(line));
  if (isYesOrNo && isNumbered && /^Do you want to /.test(question)) return toolDialog(panel, signals, own);
  return { kind: 'other', summary: title || question || 'A dialog is open', serial: since, since };
}
