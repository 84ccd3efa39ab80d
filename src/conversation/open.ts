/**
 * This folder turns a coder into an open conversation: one that any number of front ends can show at once, in this
 * process or over its socket. There are two kinds.
 *
 * - An interactive conversation belongs to the user, who steers it from the chat or the web page alike.
 * - A driven conversation belongs to `muster ask` or to an ACP or MCP client. Only that driver sends messages,
 *   answers requests, changes settings and cancels; everyone else can only follow it.
 */
import { once } from 'node:events';
import { AT_WORK } from '../agents/status.ts';
import { MusterError } from '../base/error.ts';
import { type Coder, type CoderOptions, checkMessage, openCoder } from '../coder/coder.ts';
import type { PermissionAnswer } from '../coder/events.ts';
import type { CoderRuntime } from '../coder/runtime.ts';
import type { Choices } from '../coder/settings.ts';
import type { Context } from '../fleet/context.ts';
import type { CoderState, Steer } from '../socket/protocol.ts';
import { applyUpdate, type OpenRequest, type View } from '../socket/view.ts';
import { answerWorker } from '../team/builtin-worker.ts';
import { type TeamView, watchTeam } from '../team/watch-team.ts';
import { type Activity, watchWorker } from '../team/watch-worker.ts';
import { type RuntimeOptions, runtimeFor } from './coder-runtime.ts';
import { createInputQueue } from './input-queue.ts';
import { publish } from './publish.ts';
import { openFeed } from './subscribers.ts';

type FleetHooks = {
  /** For an agent of the fleet: called at the start, and whenever the conversation's state changes. */
  onState?: ((state: CoderState) => void) | undefined;
  /** Takes text that came over the socket and is to be treated as typed. By default the text is a message. */
  onInput?: ((text: string) => void) | undefined;
};

export type InteractiveOptions = Pick<CoderOptions, 'cwd' | 'resume'> & Choices & RuntimeOptions & FleetHooks;

/** `driver` names the driver to the user, as in "an MCP client". */
type DrivenOptions = CoderOptions & { driver: string };

export type OpenConversation = Awaited<ReturnType<typeof share>>;

const NO_MODEL =
  'There is no model to use yet. Start Ollama, or give a key in a terminal: /key in muster chat, or muster key PROVIDER';

/** Wraps an open coder with its input queue, its view, its socket and the watch on its workers. */
async function share(
  ctx: Context,
  runtime: CoderRuntime,
  coder: Coder,
  { onState, onInput, driver }: FleetHooks & { driver?: string },
) {
  const closing = new AbortController();
  const here = { ...ctx, cwd: coder.cwd, signal: closing.signal, progress() {} };
  let workers: TeamView = { members: [], requests: [] };

  const queue = createInputQueue(coder, {
    onChange,
    onNotice: (text, isError) => feed.notify(text, isError),
  });
  const feed = openFeed(coder, () => ({
    isBusy: queue.isBusy(),
    queued: queue.queued(),
    requests: [...queue.requests(), ...workers.requests],
    team: workers.members,
    driver,
  }));
  function onChange(): void {
    feed.refresh();
    if (server) onState?.({ ...queue.state(), socket: server.path });
  }
  coder.on((event) => {
    if (event.type === 'usage') onChange();
    if (event.type !== 'turn-end' || event.result.stop !== 'cancelled') return;
    const names = workers.members.flatMap(({ name, status }) =>
      AT_WORK.some((each) => each === status) ? name : [],
    );
    if (names.length > 0) feed.notify(`Workers go on. To stop them too: muster stop ${names.join(' ')}`);
  });

  /**
   * Works out how full the context is, for the status bar. A failure is left for the next turn to report. A driven
   * conversation is not measured, because its driver would be sent a usage event that it did not ask for.
   */
  async function measure(): Promise<void> {
    if (!driver) await coder.measure().catch(() => {});
  }

  function prompt(text: string): void {
    checkMessage(text);
    queue.prompt(text);
  }

  async function answer(
    { id, worker }: Pick<OpenRequest, 'id' | 'worker'>,
    given: PermissionAnswer,
  ): Promise<void> {
    if (worker === undefined) return queue.answer(id, given);
    await answerWorker(here, worker, id, given);
  }

  async function configure(choices: Choices): Promise<void> {
    await coder.configure(choices);
    feed.refresh();
    if (coder.messages.length > 0) void measure();
  }

  function takeFromSocket(request: Steer): void | Promise<void> {
    // A worker's requests are for the user to answer, whoever drives its lead.
    const isForWorker = request.type === 'answer' && request.worker !== undefined;
    if (driver && !isForWorker)
      throw new MusterError(
        'usage',
        `this conversation is run by ${driver}, and can only be followed from here`,
      );
    switch (request.type) {
      case 'prompt':
        return prompt(request.text);
      case 'input':
        return (onInput ?? prompt)(request.text);
      case 'answer':
        return answer({ id: request.request, worker: request.worker }, request.answer);
      case 'cancel':
        return coder.cancel();
      case 'configure':
        return configure(request.choices);
    }
  }

  /**
   * Runs work that drops messages, then redraws the view. The last turn's ending is forgotten with its
   * messages.
   */
  const dropMessages = <T>(work: () => Promise<T>) =>
    queue.track(
      () => work().finally(feed.reload).finally(measure),
      () => ({ stop: 'end' }),
    );

  const server = await publish(ctx.paths, coder.id, {
    steer: takeFromSocket,
    watch: (request, send) => feed.watch(send, request),
  }).catch((error) => {
    if (!driver) throw error;
  });
  const watching =
    runtime.team &&
    watchTeam(here, { cwd: coder.cwd, conversation: coder.id }, (now) => {
      workers = now;
      feed.refresh();
    });
  if (coder.settings.model === '') feed.notify(NO_MODEL);
  if (coder.messages.length > 0) void measure();
  // The first report is delayed, so that an agent which is given its prompt at once never appears `ready`
  // before it.
  setImmediate(onChange);

  return {
    runtime,
    coder,
    view: (): View => feed.view(),
    watch: feed.watch,
    prompt,
    answer,
    configure,
    cancel: () => coder.cancel(),
    retry: queue.retry,
    drive: queue.drive,
    compact: () => queue.track(() => coder.compact().finally(measure)),
    undo: (messageId: string) => dropMessages(() => coder.truncate(messageId)),
    rewind: (messageId?: string) => dropMessages(() => coder.rewind(messageId)),
    rename(title: string): void {
      coder.rename(title);
      feed.refresh();
    },
    /** Calls `onActivity` with a worker's or child's whole activity at each change, until `signal` aborts. */
    async watchMember(
      id: string,
      onActivity: (activity: Activity) => void,
      signal: AbortSignal,
    ): Promise<void> {
      if (!feed.hasChild(id)) return watchWorker({ ...here, signal }, id, onActivity);
      if (signal.aborted) return;
      let view: View | undefined;
      const stop = feed.watch(
        (update) => {
          view = applyUpdate(view, update);
          if (view) onActivity({ type: 'conversation', items: view.items });
        },
        { child: id },
      );
      await once(signal, 'abort');
      stop();
    },
    async close({ archive = false } = {}): Promise<void> {
      if (!closing.signal.aborted) {
        closing.abort();
        server?.close();
      }
      await Promise.all([coder.close({ archive }), watching]);
    },
  };
}

export async function openInteractive(ctx: Context, options: InteractiveOptions): Promise<OpenConversation> {
  const runtime = await runtimeFor(ctx, options.cwd, options);
  const profile = options.profile ?? (runtime.team && options.resume === undefined ? 'lead' : undefined);
  // A person can give a key once the conversation is open. An agent of the fleet with no model should fail at once.
  const coder = await openCoder(runtime, { ...options, profile, mayLackModel: !options.onState });
  return share(ctx, runtime, coder, options).catch(async (error) => {
    await coder.close();
    throw error;
  });
}

/** Being followed changes nothing for the driver: it gets no extra warning, and needs no socket. */
export async function openDriven(
  ctx: Context,
  runtime: CoderRuntime,
  { driver, ...options }: DrivenOptions,
): Promise<OpenConversation> {
  return share({ ...ctx, warn() {} }, runtime, await openCoder(runtime, options), { driver });
}
