/**
 * The coder is muster's built-in agent. Front ends open a conversation with `openCoder` and follow its events.
 *
 * A turn runs in loop.ts, which asks a model (models/), runs its calls (calls.ts, tools/) and appends every step to the
 * conversation's log (conversations/).
 */
import fs from 'node:fs';
import pLimit from 'p-limit';
import { MusterError, toProblem } from '../base/error.ts';
import { realPathIfExists } from '../base/files.ts';
import { checkTextSize } from '../base/limits.ts';
import { withoutKeys } from './base/keys.ts';
import { openBudget } from './budget.ts';
import { childTools } from './children.ts';
import { NO_USAGE } from './conversations/log.ts';
import { restoreFiles, toEntry } from './conversations/rewind.ts';
import {
  type Conversation,
  createConversation,
  openConversation,
  titleOf,
  toTitle,
} from './conversations/store.ts';
import { storeEndings, storeUnsent } from './endings.ts';
import type { Asker, CoderEvent, TurnResult } from './events.ts';
import { compact, measure, runLoop } from './loop.ts';
import { chooseModel } from './models/choose.ts';
import { openModel, type ServerMemory } from './models/index.ts';
import type { CoderRuntime } from './runtime.ts';
import { type Choices, findProfile, resolveSettings, type Settings } from './settings.ts';
import { openToolbox } from './toolbox.ts';
import type { Tool, Toolbox } from './tools/tool.ts';
import { addMessage, answerOpenCalls, type Turn } from './turn.ts';

export type CoderOptions = Choices & {
  cwd: string;
  resume?: string | undefined;
  extraTools?: readonly Tool[] | undefined;
  /** Opens the conversation even if no model can be used. A turn then fails, and says what is missing. */
  mayLackModel?: boolean | undefined;
};

type Rewound = {
  messageId: string;
  removed: number;
  restored: string[];
  kept: string[];
  terminals: number;
};

const refuse: Asker = async () => 'deny';

export function checkMessage(text: string): void {
  checkTextSize(Buffer.byteLength(text), 'The message');
  if (text.trim() === '') throw new MusterError('usage', 'The message is empty.');
}

/** One open conversation. Turns, compactions and rewinds wait in one queue, so only one of them runs at a time. */
export class Coder {
  readonly id: string;
  readonly cwd: string;
  private readonly toolbox: Toolbox;
  private readonly listeners = new Set<(event: CoderEvent) => void>();
  private readonly queue = pLimit(1);
  private readonly servers = new Map<string, ServerMemory>();
  private readonly noticed = new Set<string>();
  private cancellation = new AbortController();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly runtime: CoderRuntime,
    private readonly conversation: Conversation,
    public settings: Settings,
    private readonly extraTools: readonly Tool[],
  ) {
    this.id = conversation.header.id;
    this.cwd = conversation.header.cwd;
    this.toolbox = openToolbox(runtime, this.cwd, this.id);
    this.on(storeEndings(this.writer()));
  }

  get title() {
    return titleOf(this.conversation.thread);
  }

  get thread() {
    return this.conversation.thread;
  }

  get messages() {
    return this.conversation.thread.messages;
  }

  get usage() {
    return this.conversation.thread.usage ?? NO_USAGE;
  }

  on(listener: (event: CoderEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async prompt(text: string, ask: Asker): Promise<TurnResult> {
    checkMessage(text);
    const begin = () => addMessage(this.writer(), { role: 'user', text }).id;
    return this.takeTurn(ask, begin, () => storeUnsent(this.writer(), text));
  }

  /** Continues a turn that was cancelled, failed or was cut short by a crash. */
  retry(ask: Asker): Promise<TurnResult> {
    return this.takeTurn(ask, () => {
      const began = this.messages.findLast(({ role }) => role === 'user');
      if (!began || this.messages.at(-1)?.role === 'assistant')
        throw new MusterError('usage', 'There is no interrupted turn to retry.');
      return began.id;
    });
  }

  /** Cancels the running turn and every turn that is queued. */
  cancel(): void {
    this.cancellation.abort();
    this.cancellation = new AbortController();
  }

  compact(): Promise<{ summary: string }> {
    return this.inQueue(async (signal) => {
      const summary = await compact(await this.openTurn('', refuse, signal));
      if (summary === undefined) throw new MusterError('usage', 'There is nothing new to summarise.');
      return { summary };
    });
  }

  /** Emits a `usage` event for the conversation as it is now, without calling the model. */
  measure(): Promise<void> {
    return this.inQueue(async (signal) => {
      if (this.settings.model !== '') await measure(await this.openTurn('', refuse, signal));
    });
  }

  /** Drops a user message and everything after it. Files stay as they are. */
  truncate(messageId: string): Promise<{ removed: number }> {
    return this.inQueue(async () => ({ removed: this.drop(messageId) }));
  }

  /**
   * Does what `truncate` does, and also restores the files that those turns wrote and ends their terminals. With no id,
   * it goes back to before the last turn that wrote a file, or else to before the last turn.
   */
  rewind(wanted?: string): Promise<Rewound> {
    return this.inQueue(async () => {
      const { changes } = this.conversation.thread;
      const users = this.messages.filter(({ role }) => role === 'user').map(({ id }) => id);
      const messageId =
        wanted ?? users.findLast((id) => changes.some(({ turn }) => turn === id)) ?? users.at(-1);
      if (messageId === undefined) throw new MusterError('usage', 'There is nothing to rewind.');
      const turns = this.messagesFrom(messageId).map(({ id }) => id);
      const terminals = await this.toolbox.releaseTerminals(turns.filter((id) => users.includes(id)));
      const files = restoreFiles(
        this.cwd,
        changes.filter(({ turn }) => turns.includes(turn)),
      );
      return { messageId, terminals, ...files, removed: this.drop(messageId, true) };
    });
  }

  /** A new autonomy or mode applies at once, even to a running turn. The other settings apply from the next turn. */
  async configure(choices: Choices): Promise<void> {
    this.settings = await resolveSettings(this.runtime, choices, this.settings, choices.model === undefined);
    this.conversation.append({ type: 'settings', ...this.settings });
  }

  rename(title: string): void {
    this.conversation.append({ type: 'settings', title: toTitle(this.runtime.redact(title)) || undefined });
  }

  close({ archive = false } = {}): Promise<void> {
    this.cancel();
    this.closing ??= this.queue(async () => {
      try {
        if (archive) this.conversation.append({ type: 'settings', archived: true });
        await this.toolbox.close();
      } finally {
        await this.conversation.release();
      }
    });
    return this.closing;
  }

  private readonly emit = (event: CoderEvent): void => {
    for (const listener of this.listeners) listener(event);
  };

  private writer() {
    return { runtime: this.runtime, conversation: this.conversation, emit: this.emit };
  }

  private inQueue<T>(action: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.closing)
      return Promise.reject(new MusterError('failed', `The conversation ${this.id} is closed.`));
    const { signal } = this.cancellation;
    return this.queue(() => {
      answerOpenCalls(this.writer());
      return action(signal);
    });
  }

  private messagesFrom(messageId: string) {
    const at = this.messages.findIndex(({ id, role }) => id === messageId && role === 'user');
    if (at < 0) throw new MusterError('usage', `This conversation has no user message ${messageId}.`);
    return this.messages.slice(at);
  }

  private drop(from: string, rewound?: true): number {
    const { length } = this.messagesFrom(from);
    this.conversation.append({ type: 'truncate', from, rewound });
    return length;
  }

  private async openTurn(id: string, ask: Asker, signal: AbortSignal): Promise<Turn> {
    const { runtime, conversation, toolbox, emit } = this;
    const profile = findProfile(runtime, this.settings.profile);
    const budget = openBudget({ ...runtime.config.budget, ...profile.budget }, (text) =>
      emit({ type: 'notice', text }),
    );
    if (this.settings.model === '') await this.configure({ model: await chooseModel(runtime) });
    const team = profile.team ? await runtime.team?.(this.id) : undefined;
    const memory = this.servers.get(this.settings.model) ?? { lessons: new Set() };
    this.servers.set(this.settings.model, memory);
    const isOffered = ({ name }: Tool) => profile.tools?.includes(name) ?? true;
    return {
      id,
      runtime,
      conversation,
      toolbox,
      emit,
      signal,
      cwd: this.cwd,
      env: withoutKeys(runtime),
      depth: 0,
      model: await openModel(runtime, this.settings.model, { memory, signal }),
      root: {
        conversation,
        budget,
        ask,
        askInTurn: pLimit(1),
        settings: () => this.settings,
        instructions: team?.instructions ?? '',
        noticeOnce: (text) => {
          if (!this.noticed.has(text)) emit({ type: 'notice', text });
          this.noticed.add(text);
        },
        denied: [],
      },
      toolsFor: (turn) =>
        [...toolbox.tools, ...childTools(turn), ...this.extraTools]
          .filter(isOffered)
          .concat((turn.depth === 0 && team?.tools) || []),
      noteChange: (change) => conversation.append(toEntry(id, change)),
    };
  }

  /** `onSkipped` is called instead of `begin` if the turn is cancelled while it is queued. */
  private takeTurn(ask: Asker, begin: () => string, onSkipped?: () => void): Promise<TurnResult> {
    return this.inQueue(async (signal) => {
      const idle = { text: '', usage: NO_USAGE, denied: [] };
      if (signal.aborted) {
        onSkipped?.();
        return { ...idle, stop: 'cancelled', messageId: null };
      }
      const messageId = begin();
      this.emit({ type: 'turn-start' });
      const run = async (turn: Turn) => ({
        ...(await runLoop(turn)),
        messageId,
        usage: turn.root.budget.usage(),
        denied: turn.root.denied,
      });
      const result = await this.openTurn(messageId, ask, signal).then(
        run,
        (error): TurnResult => ({ ...idle, stop: 'error', messageId, problem: toProblem(error) }),
      );
      this.emit({ type: 'turn-end', result });
      return result;
    });
  }
}

export async function openCoder(
  runtime: CoderRuntime,
  { cwd: folder, resume, extraTools = [], mayLackModel, ...choices }: CoderOptions,
): Promise<Coder> {
  const cwd = realPathIfExists(folder);
  if (!cwd || !fs.statSync(cwd).isDirectory())
    throw new MusterError('usage', `There is no folder ${folder}.`);
  // A new conversation's settings are resolved first, so that a bad choice leaves no empty conversation behind.
  const fresh = resume === undefined ? await resolveSettings(runtime, choices, {}, mayLackModel) : undefined;
  const conversation = await (resume === undefined
    ? createConversation(runtime.paths, cwd)
    : openConversation(runtime.paths, resume));
  try {
    const { header, thread } = conversation;
    if (header.cwd !== cwd)
      throw new MusterError('usage', `The conversation ${header.id} belongs to ${header.cwd}.`, {
        hint: 'take it up in that folder',
      });
    const settings = fresh ?? (await resolveSettings(runtime, choices, thread.settings, mayLackModel));
    conversation.append({ type: 'settings', ...settings, archived: false });
    return new Coder(runtime, conversation, settings, extraTools);
  } catch (error) {
    await conversation.release();
    throw error;
  }
}
