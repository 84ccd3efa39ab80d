import { createHash } from 'node:crypto';
import type { Activity, Adapter, Signals } from '../adapter.ts';
import type { Dialog } from '../dialog.ts';
import { INTERRUPTED } from '../outcome.ts';
import { asksForTrust, readDialog } from './claude-dialog.ts';
import { endingByHooks, lastEnding } from './claude-ending.ts';
import { conversation, type ProcessStatus, processStatus, usage } from './claude-files.ts';
import { answer, deliver } from './claude-input.ts';
import { launch } from './claude-launch.ts';
import { type Panel, readEnding, readScreen, type Screen } from './claude-screen.ts';

/**
 * A new status is not believed for this long. A dialog is drawn while its hook still runs, and would then change
 * its id; and the program is idle for about 80 ms between queued turns.
 */
const SETTLE_MS = 500;
/** A request's status, hook and dialog come half a second or more apart. One that is missing gets this long. */
const LATE_MS = 5000;

const hasHooks = ({ events }: Signals) => events.some(({ name }) => name === 'SessionStart');

function progress(signals: Signals, screen: Screen, own: ProcessStatus | undefined) {
  if (hasHooks(signals))
    return { turns: signals.events.filter(({ name }) => name === 'UserPromptSubmit').length };
  if (own) return own.promptedAt === undefined ? { turns: 0 } : { mark: String(own.promptedAt) };
  if (!screen.transcript.some((row) => /^[❯●∷✻]/.test(row))) return { turns: 0 };
  // Notices come and go at the right edge.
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

/** Trust is asked for before there is a status to compare the screen with. */
const isHalfDrawn = (panel: Panel, { kind }: Dialog) =>
  kind === 'other' && asksForTrust(panel) && !panel.hasHints;

/** A request whose hook is yet to come, or whose frame tmux has only in part, so that it reads as another dialog. */
function lacksPart({ kind, action }: Dialog, signals: Signals, own: ProcessStatus | undefined): boolean {
  return kind === 'tool' ? hasHooks(signals) && !action : own?.waitingFor === 'permission prompt';
}

function read(signals: Signals): Activity | undefined {
  const screen = readScreen(signals.screen);
  const own = processStatus(signals);
  const counted = progress(signals, screen, own);
  const running: Activity = { status: 'running', ...counted };
  const age = Math.abs(Date.now() - (own?.statusUpdatedAt ?? 0));
  const isNew = age < SETTLE_MS;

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
  // In both cases it takes input now, and will begin another turn by itself.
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
  answer,
  conversation,
  usage,
};
