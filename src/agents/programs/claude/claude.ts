/** The adapter for Claude Code. It reads the status from hooks, from the process's status file and from the screen. */

import { createHash } from 'node:crypto';
import path from 'node:path';
import type { Activity, Adapter, Signals } from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { countEvents } from '../../events.ts';
import { INTERRUPTED } from '../../outcome.ts';
import { claudeInSandbox } from '../../sandboxed/claude.ts';
import { asksForTrust, proposal, readDialog } from './dialog.ts';
import { endingByHooks, lastEnding } from './ending.ts';
import { conversation, forkPoint, lastMessage, type ProcessStatus, processStatus, usage } from './files.ts';
import { answer, choose, deliver } from './input.ts';
import { launch } from './launch.ts';
import { type Panel, readEnding, readScreen, type Screen } from './screen.ts';

/**
 * A new status is not trusted until it is this old. A dialog is drawn while its hook is still running, so its id would
 * change a moment later, and Claude Code is idle for about 80 ms between queued turns.
 */
const STABLE_MS = 500;
/** A request's status, hook and dialog arrive half a second or more apart. A missing one is awaited for this long. */
const LATE_MS = 5000;

const hasHooks = ({ events }: Signals) => events.some(({ name }) => name === 'SessionStart');

/** Counts the turns if that is possible, and otherwise returns a mark that changes with each turn. */
function progress(signals: Signals, screen: Screen, own: ProcessStatus | undefined) {
  if (hasHooks(signals)) return { turns: countEvents(signals.events, 'UserPromptSubmit') };
  if (own) return own.promptedAt === undefined ? { turns: 0 } : { mark: String(own.promptedAt) };
  if (!screen.transcript.some((row) => /^[❯●∷✻]/.test(row))) return { turns: 0 };
  // Rows that are far indented are left out, because notices come and go at the right edge.
  const said = screen.transcript.filter((row) => /^ {0,8}\S/.test(row));
  return { mark: createHash('sha1').update(said.join('\n')).digest('hex') };
}

function ending({ events }: Signals, screen: Screen) {
  const shown = readEnding(screen);
  // No hook fires for Esc, for a request that is denied, or at the start of a queued turn.
  if (shown && !shown.failed) return shown;
  const reported = endingByHooks(events);
  if (reported?.outcome === 'failed') return { failed: true, detail: reported.detail };
  return shown ?? (reported?.outcome === 'interrupted' ? { detail: INTERRUPTED } : undefined);
}

/** The trust dialog appears before there is a status file, so only its missing key hints show that it is incomplete. */
const isHalfDrawn = (panel: Panel, { kind }: Dialog) =>
  kind === 'other' && asksForTrust(panel) && !panel.hasHints;

/**
 * Whether a request is still incomplete: its hook has not fired yet, or tmux has only part of its frame, so that it
 * reads as another kind of dialog.
 */
function lacksPart({ kind, action }: Dialog, signals: Signals, own: ProcessStatus | undefined): boolean {
  return kind === 'tool' ? hasHooks(signals) && !action : own?.waitingFor === 'permission prompt';
}

function read(signals: Signals): Activity | undefined {
  const screen = readScreen(signals.screen);
  const own = processStatus(signals);
  const counted = progress(signals, screen, own);
  const running: Activity = { status: 'running', ...counted };
  const age = Math.abs(Date.now() - (own?.statusUpdatedAt ?? 0));
  const isNew = age < STABLE_MS;

  if (screen.panel) {
    const dialog = readDialog(screen.panel, signals, own);
    const mayChange =
      isNew || isHalfDrawn(screen.panel, dialog) || (age < LATE_MS && lacksPart(dialog, signals, own));
    return mayChange ? running : { status: 'waiting', dialog, ...counted };
  }
  if (own?.status === 'waiting') {
    if (age < LATE_MS) return running;
    const since = own.statusUpdatedAt;
    const summary = `Waiting: ${own.waitingFor ?? 'a dialog is open'}`;
    return { status: 'waiting', dialog: { kind: 'other', summary, serial: since, since }, ...counted };
  }
  if (own?.status === 'busy' || isNew || screen.isWorking) return running;
  // At a usage limit, or with a background command, Claude Code accepts input but will begin another turn by itself.
  if (screen.limitNotice) return { ...running, detail: `at its usage limit; ${screen.limitNotice}` };
  if (own ? own.status === 'shell' : screen.hasBackgroundShell)
    return { ...running, detail: 'a background command is running' };
  const isIdle = own?.status === 'idle' ? signals.screen.trim() !== '' : screen.looksIdle;
  return isIdle ? { status: 'ready', ...counted, ...ending(signals, screen) } : undefined;
}

export const claude: Adapter = {
  name: 'claude',
  launch,
  read,
  lastEnding,
  deliver,
  proposal,
  answer,
  choose,
  conversation,
  forkPoint,
  conversationFile(records) {
    const file = forkPoint(records);
    return file === undefined ? undefined : { file, name: `inherited/${path.basename(file)}` };
  },
  inSandbox: claudeInSandbox,
  lastMessage,
  usage,
};
