/**
 * This folder is `muster chat`, the built-in agent's full-screen interface. terminal/ owns the terminal,
 * input/ routes keys and the mouse, panels/ has the parts of the screen, drawing/ turns text into lines, and
 * commands/ has the slash commands. This file joins those parts to the current conversation.
 */
import { once } from 'node:events';
import { problemText, toProblem } from '../base/error.ts';
import type { OpenConversation } from '../conversation/open.ts';
import type { Context } from '../fleet/context.ts';
import type { Update } from '../socket/view.ts';
import type { Terminal } from '../ui/terminal.ts';
import { isCommand, isSecretLine, runCommand } from './commands/index.ts';
import type { Screen } from './commands/screen.ts';
import type { Conversations } from './current-conversation.ts';
import { type Actions, createControls } from './input/controls.ts';
import { createApproval } from './panels/approval.ts';
import { SPIN_MS } from './panels/bars.ts';
import { commandChoices } from './panels/completions.ts';
import { createComposer } from './panels/composer.ts';
import { createDialogs } from './panels/dialogs.ts';
import { BLANK, layOut } from './panels/layout.ts';
import { createTranscript } from './panels/transcript.ts';
import { createUpperPanel } from './panels/upper-panel.ts';
import { copy } from './terminal/clipboard.ts';
import { openDisplay } from './terminal/display.ts';

const MAX_HISTORY = 100;

type ChatOptions = {
  ctx: Context;
  terminal: Terminal;
  conversations: Conversations;
  /**
   * Called once the screen is ready, with a function that submits text as if it were typed in the composer.
   */
  onReady?: ((submit: (text: string) => void) => void) | undefined;
};

/** Resolves when the user leaves, `ctx.signal` aborts or the terminal goes away, with the terminal restored. */
export async function runChat({ ctx, terminal, conversations, onReady }: ChatOptions): Promise<void> {
  if (ctx.signal.aborted) return;
  const { colours, streams } = terminal;
  const leaving = new AbortController();
  const exit = () => leaving.abort();
  const redraw = () => display.redraw();
  const commandsRun: string[] = [];
  let frame = BLANK;
  /** A short message above the composer, which is shown until the next key. */
  let flash = '';
  let unwatch = () => {};

  const transcript = createTranscript(conversations.current.view());
  const composer = createComposer({
    ctx,
    colours,
    redraw,
    cwd: () => transcript.status().cwd,
    onSubmit: submit,
  });
  const approval = createApproval(
    composer,
    (request, answer) => void conversations.current.answer(request, answer).catch(report),
    () => tell('That request is no longer open, so nothing was sent.'),
  );
  const dialogs = createDialogs(colours, redraw);
  const upperPanel = createUpperPanel({ transcript, approval, colours, redraw });
  const parts = { upperPanel, approval, composer, dialogs, colours };

  const screen: Screen = {
    pick: dialogs.pick,
    ask: dialogs.ask,
    exit,
    say(text, options) {
      transcript.add({ type: 'note', text, ...options });
      upperPanel.showLastCard();
      redraw();
    },
    clear() {
      transcript.clear();
      upperPanel.toEnd();
      redraw();
    },
    giveBack(text) {
      if (composer.isEmpty()) {
        approval.unchoose();
        composer.setDraft(text);
        return redraw();
      }
      composer.remember(text);
      screen.say(text, { title: 'Not put back, since you have a draft' });
    },
    showRequest(request) {
      approval.show(request);
      // The request may have been answered elsewhere while the user was choosing it from the list.
      approval.update(transcript.status().requests);
      upperPanel.closeMember();
      upperPanel.toEnd();
      redraw();
    },
    openMember(id) {
      upperPanel.openMember(conversations.current, id);
      redraw();
    },
  };

  function report(error: unknown): void {
    screen.say(problemText(toProblem(error)), { isError: true });
  }
  function tell(message: string): void {
    flash = message;
    redraw();
  }

  function submit(text: string): void {
    upperPanel.closeMember();
    upperPanel.toEnd();
    if (isCommand(text)) {
      if (!isSecretLine(text)) commandsRun.push(text);
      composer.remember(text);
      void runCommand({ ctx, conversations, screen }, text);
      return;
    }
    try {
      conversations.current.prompt(text);
    } catch (error) {
      screen.giveBack(text);
      report(error);
    }
  }

  function take(update: Update): void {
    transcript.take(update);
    const message = update.type === 'put' && update.item.type === 'user' ? update.item.text : undefined;
    if (message) composer.remember(message);
    if (approval.update(transcript.status().requests) || message) upperPanel.onNews();
    if (update.type === 'reset') {
      const messages = update.items.flatMap((item) => (item.type === 'user' ? item.text : []));
      composer.setHistory([...messages, ...commandsRun].slice(-MAX_HISTORY));
      upperPanel.toEnd();
    }
    redraw();
  }
  function follow(conversation: OpenConversation): void {
    unwatch();
    upperPanel.closeMember();
    if (!leaving.signal.aborted) unwatch = conversation.watch(take);
  }

  const actions: Actions = {
    exit,
    openMember: screen.openMember,
    repaint: () => display.repaint(),
    suspend: () => display.suspend(),
    copy: (text) => void copy(ctx, streams.stdout, text).then(tell),
    cancel() {
      const { isBusy } = transcript.status();
      if (isBusy) conversations.current.cancel();
      return isBusy;
    },
    copyReply() {
      const reply = transcript.lastReply();
      if (reply) actions.copy(reply);
      else tell('There is no reply to copy yet.');
    },
    async openPalette() {
      const command = await screen.pick('Commands', commandChoices());
      if (command) submit(command);
    },
    pickMember: () => void runCommand({ ctx, conversations, screen }, '/worker'),
  };
  const controls = createControls(parts, actions);

  const display = openDisplay(streams, {
    onGone: exit,
    onInput(input) {
      flash = '';
      controls.take(input, frame);
    },
    render(size) {
      const held = controls.held();
      if (!held) frame = layOut(parts, transcript.status(), flash, size);
      return held ?? frame.lines;
    },
  });
  const spinner = setInterval(() => transcript.status().isBusy && redraw(), SPIN_MS);
  ctx.signal.addEventListener('abort', exit, { signal: leaving.signal });
  terminal.divert({ warn: (text) => screen.say(text, { title: 'Warning' }), progress: tell });
  try {
    const left = once(leaving.signal, 'abort');
    conversations.onSwitch(follow);
    follow(conversations.current);
    onReady?.(submit);
    await left;
  } finally {
    display.close();
    terminal.divert(undefined);
    clearInterval(spinner);
    unwatch();
    upperPanel.closeMember();
    dialogs.leaveAll();
  }
}
