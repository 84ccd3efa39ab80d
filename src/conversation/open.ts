/** An open conversation that any number of front ends see and steer: in this process, or over its socket. */
import { once } from 'node:events';
import { AT_WORK } from '../agents/status.ts';
import { type Coder, type CoderOptions, checkMessage, openCoder } from '../coder/coder.ts';
import type { PermissionAnswer } from '../coder/events.ts';
import type { CoderRuntime } from '../coder/runtime.ts';
import type { Choices } from '../coder/settings.ts';
import type { Context } from '../fleet/context.ts';
import { answerAgent } from '../fleet/messages/approve-deny.ts';
import { announce } from '../socket/directory.ts';
import type { CoderState, Steer } from '../socket/protocol.ts';
import { serve } from '../socket/socket.ts';
import { applyUpdate, type Member, type OpenRequest, type View } from '../socket/view.ts';
import { allowForConversation } from '../team/builtin-worker.ts';
import { watchTeam } from '../team/watch-team.ts';
import { type Activity, watchWorker } from '../team/watch-worker.ts';
import { type RuntimeOptions, runtimeFor } from './coder-runtime.ts';
import { steer } from './input-queue.ts';
import { openFeed } from './subscribers.ts';

export type LiveOptions = Pick<CoderOptions, 'cwd' | 'resume'> &
  Choices &
  RuntimeOptions & {
    /** For an agent of the fleet: called at the start, and whenever its state changes. */
    onState?: ((state: CoderState) => void) | undefined;
    /** Text that came over the socket to be taken as typed. By default it is a message. */
    onInput?: ((text: string) => void) | undefined;
  };

export type OpenConversation = Awaited<ReturnType<typeof goLive>>;

const NO_MODEL =
  'There is no model to use yet. Start Ollama, or give a key in a terminal: /key in muster chat, or muster key PROVIDER';

async function goLive(ctx: Context, runtime: CoderRuntime, coder: Coder, { onState, onInput }: LiveOptions) {
  const closing = new AbortController();
  const here = { ...ctx, cwd: coder.cwd, signal: closing.signal, progress() {} };
  let workers: { members: Member[]; requests: OpenRequest[] } = { members: [], requests: [] };

  const steering = steer(coder, { onChange, onNotice: (text, isError) => feed.notify(text, isError) });
  const feed = openFeed(coder, () => ({
    isBusy: steering.isBusy(),
    queued: steering.queued(),
    requests: [...steering.requests(), ...workers.requests],
    team: workers.members,
  }));
  function onChange(): void {
    feed.refresh();
    onState?.({ ...steering.state(), socket: server.path });
  }
  coder.on((event) => {
    if (event.type === 'usage') onChange();
    if (event.type !== 'turn-end' || event.result.stop !== 'cancelled') return;
    const names = workers.members.flatMap(({ name, status }) =>
      AT_WORK.some((each) => each === status) ? name : [],
    );
    if (names.length > 0) feed.notify(`Workers go on. To stop them too: muster stop ${names.join(' ')}`);
  });

  /** Only for the bar. Whatever is wrong, the next turn reports. */
  const measure = () => coder.measure().catch(() => {});

  function prompt(text: string): void {
    checkMessage(text);
    steering.prompt(text);
  }

  async function answer(
    { id, worker }: Pick<OpenRequest, 'id' | 'worker'>,
    given: PermissionAnswer,
  ): Promise<void> {
    if (worker === undefined) return steering.answer(id, given);
    if (given === 'conversation') return allowForConversation(here, worker, id);
    await answerAgent(here, { name: worker, request: id, answer: given === 'deny' ? 'deny' : 'approve' });
  }

  async function configure(choices: Choices): Promise<void> {
    await coder.configure(choices);
    feed.refresh();
    if (coder.messages.length > 0) void measure();
  }

  function take(request: Steer): void | Promise<void> {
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

  /** The last turn's ending goes with its messages. */
  const dropping = <T>(work: () => Promise<T>) =>
    steering.track(
      () => work().finally(feed.reload).finally(measure),
      () => ({ stop: 'end' }),
    );

  const server = await serve({ steer: take, watch: (request, send) => feed.watch(send, request) });
  const withdraw = announce(ctx.paths.live, coder.id, server.path);
  const watching =
    runtime.team &&
    watchTeam(here, { cwd: coder.cwd, conversation: coder.id }, (now) => {
      workers = now;
      feed.refresh();
    });
  if (coder.settings.model === '') feed.notify(NO_MODEL);
  if (coder.messages.length > 0) void measure();
  // Later, so that an agent which is given its prompt at once is never seen as `ready` before it.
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
    retry: steering.retry,
    compact: () => steering.track(() => coder.compact().finally(measure)),
    undo: (messageId: string) => dropping(() => coder.truncate(messageId)),
    rewind: (messageId?: string) => dropping(() => coder.rewind(messageId)),
    rename(title: string): void {
      coder.rename(title);
      feed.refresh();
    },
    /** A worker's or child's whole activity, at each change, until `signal` aborts. */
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
        withdraw();
        server.close();
      }
      await Promise.all([coder.close({ archive }), watching]);
    },
  };
}

export async function openLive(ctx: Context, options: LiveOptions): Promise<OpenConversation> {
  const runtime = await runtimeFor(ctx, options.cwd, options);
  const profile = options.profile ?? (runtime.team && options.resume === undefined ? 'lead' : undefined);
  // A person can give a key once it is open. An agent of the fleet should fail at once.
  const coder = await openCoder(runtime, { ...options, profile, mayLackModel: !options.onState });
  return goLive(ctx, runtime, coder, options).catch(async (error) => {
    await coder.close();
    throw error;
  });
}
