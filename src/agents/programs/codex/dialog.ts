/** Works out what a Codex dialog asks. The screen shows which request is open, and a hook gives its full text. */

import path from 'node:path';
import * as z from 'zod';
import type { Action } from '../../../base/action.ts';
import type { Answer, Signals } from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { countEvents, payloadsOf } from '../../events.ts';
import { type Proposal, soleProposal } from '../../proposal.ts';
import { choicesIn, readRows } from '../question.ts';
import { rowsOf, withoutSpaces } from '../screen-text.ts';
import type { Choice, DialogView } from './screen.ts';

const requestSchema = z.object({
  turn_id: z.string(),
  /** Only a sub-agent's request has this. */
  agent_id: z.string().nullish(),
  /** The folder in which the command would run. The screen doesn't show it. */
  cwd: z.string(),
  tool_name: z.string(),
  tool_input: z.unknown(),
});
const inputSchema = z.object({ command: z.string(), description: z.string().nullish() });

type Request = z.infer<typeof requestSchema>;
type Match = { summary: string; action: Action };

const HEADING = /^ {2}(?:Would you like to |Do you want to |Allow the \S+ MCP server to run tool )/;
/** A sub-agent's request has its name on the line after the heading's gap. */
const THREAD = /^ {2}Thread: /;
/** Codex shows this line instead of the end of a request that is too long for the screen. */
const CUT = /^ *\[… \d+ lines\]/;

/** The labels of each answer, in order of preference. Codex remembers none of these choices for later requests. */
const LABELS: Record<Answer, RegExp[]> = {
  approve: [/^Yes, (?:proceed|just this once)\b/, /^Allow(?: {2}|$)/, /^Trust and continue/],
  deny: [/^No, continue without/, /^No, and tell Codex/, /^Cancel(?: {2}|$)/],
};

export function choiceFor({ choices }: DialogView, answer: Answer): Choice | undefined {
  return LABELS[answer].flatMap((wanted) => choices.filter(({ label }) => wanted.test(label)))[0];
}

const oneLine = (lines: string[]) => lines.join(' ').replace(/\s+/g, ' ').trim();

function matchCommand({ cwd, tool_input }: Request, body: string[]): Match | undefined {
  const input = inputSchema.safeParse(tool_input).data;
  if (!input) return undefined;
  const { command, description } = input;
  const isCut = CUT.test(body.findLast(Boolean) ?? '');
  const shown = withoutSpaces(body.slice(0, isCut ? body.findLastIndex(Boolean) : undefined).join(''));
  const reason = description ? `Reason: ${description}` : '';
  const whole = withoutSpaces(
    `Would you like to run the following command? Environment: local ${reason} $ ${command}`,
  );
  if (isCut ? !whole.startsWith(shown) : whole !== shown) return undefined;
  return { summary: `Run: ${command}`, action: { type: 'shell', command, cwd } };
}

const patchOf = ({ tool_input }: Request) => inputSchema.safeParse(tool_input).data?.command ?? '';

function pathsOf(request: Request): string[] {
  const named = patchOf(request).matchAll(/^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [...new Set([...named].map(([, file = '']) => path.resolve(request.cwd, file.trim())))];
}

/** Codex applies one patch at a time, so the agent and each sub-agent can be waiting only with their latest. */
export function proposal({ events }: Signals, { action }: Dialog): Proposal | undefined {
  if (action?.type !== 'write') return undefined;
  const patches = payloadsOf(events, 'PermissionRequest', requestSchema).filter(
    ({ tool_name }) => tool_name === 'apply_patch',
  );
  const latest = [...new Map(patches.map((request) => [request.agent_id, request])).values()];
  const candidates = latest.filter((request) => pathsOf(request).join('\n') === action.paths.join('\n'));
  return soleProposal(candidates.map((request) => ({ patch: patchOf(request).trim() })));
}

function matchPatch(request: Request, body: string[]): Match | undefined {
  const paths = pathsOf(request);
  const [heading = '', ...shown] = withoutSpaces(body.join('')).split('Destination:');
  const isShown =
    heading.startsWith(withoutSpaces('Would you like to make the following edits?')) &&
    paths.length > 0 &&
    paths.map(withoutSpaces).sort().join('\n') === shown.sort().join('\n');
  return isShown ? { summary: `Edit: ${paths.join(', ')}`, action: { type: 'write', paths } } : undefined;
}

function matchTool({ tool_name: name }: Request, body: string[]): Match | undefined {
  const [, server, tool] = /^Allow the (\S+) MCP server to run tool "(.+?)"\?/.exec(oneLine(body)) ?? [];
  const plain = (text: string) => text.replace(/\W/g, '_');
  if (plain(name) !== plain(`mcp__${server}__${tool}`)) return undefined;
  return { summary: `Use: ${name}`, action: { type: 'tool', name } };
}

const MATCHERS = new Map([
  ['Bash', matchCommand],
  ['apply_patch', matchPatch],
]);

function toolDialog({ above }: DialogView, { events }: Signals): Dialog {
  const headings = above.flatMap((line, n) => (HEADING.test(line) ? [n] : []));
  const body = above.slice(headings.at(-1));
  const requests = payloadsOf(events, 'PermissionRequest', requestSchema);
  // Calls made together all fire their hooks at once, so the latest request need not be the one shown.
  // The agent and each of its sub-agents are in a turn of their own.
  const turns = new Map(requests.map(({ agent_id, turn_id }) => [agent_id, turn_id]));
  const isSubagents = THREAD.test(body[2] ?? '');
  const unnamed = isSubagents ? body.toSpliced(2, 1) : body;
  const matches = requests
    .filter(({ agent_id, turn_id }) => turn_id === turns.get(agent_id) && (agent_id || !isSubagents))
    .flatMap((request) => {
      const match = (MATCHERS.get(request.tool_name) ?? matchTool)(request, unnamed);
      return match ? { match, turn: request.turn_id } : [];
    });
  const turn = matches.at(-1)?.turn ?? requests.at(-1)?.turn_id;
  // A second heading could be part of the command, put there to pass for another request.
  const isCertain =
    headings.length === 1 && new Set(matches.map(({ match }) => JSON.stringify(match))).size === 1;
  const serial = turn && `${turn} ${matches.length || requests.length}`;
  return { kind: 'tool', summary: oneLine(body), ...(isCertain && matches[0]?.match), serial };
}

function paragraphs(lines: string[]): string[] {
  return lines
    .join('\n')
    .split(/\n{2,}/)
    .map((paragraph) => oneLine([paragraph]))
    .filter(Boolean);
}

export const questionRows = ({ screen }: Signals) => readRows(rowsOf(screen), 4).rows;

const QUESTION = /^ {2}Question (\d+)\/\d+/;

export function describeDialog(view: DialogView, signals: Signals): Dialog {
  const { above } = view;
  const question = above.findLastIndex((line) => QUESTION.test(line));
  const heading = above.findLastIndex((line) => HEADING.test(line));
  // The model writes a question's choices, so they could imitate a request. Questions are therefore recognised first.
  if (
    question >= 0 &&
    (question > heading || view.choices.some(({ label }) => /^None of the above/.test(label)))
  ) {
    return {
      kind: 'question',
      summary: paragraphs(above.slice(question + 1))[0] ?? 'A question',
      serial: `${countEvents(signals.events, 'UserPromptSubmit')} ${QUESTION.exec(above[question] ?? '')?.[1]}`,
      ...(view.choices.length > 0 && choicesIn(questionRows(signals), /^None of the above/)),
    };
  }

  const yes = choiceFor(view, 'approve');
  if (yes?.label.startsWith('Trust')) {
    const folder = signals.worktree;
    const [, shown] =
      /^Folderaccess(.*?)(?:Note:|Trustthisfolder\?)/.exec(withoutSpaces(above.join(''))) ?? [];
    return shown === withoutSpaces(folder)
      ? { kind: 'trust', summary: `Trust the folder ${folder}?`, action: { type: 'trust', folder } }
      : { kind: 'trust', summary: oneLine(above) };
  }
  if (yes && heading >= 0) return toolDialog(view, signals);
  return { kind: 'other', summary: paragraphs(above).at(-1) ?? 'A dialog is open' };
}
