/**
 * This folder words the commits that muster makes for an agent: of its pending work, or of a squash. The message is the
 * first of these that there is: the caller's, the task's, one from the `commitMessage` setting, and the default.
 */
import { MusterError, toProblem } from '../../base/error.ts';
import { lastLines } from '../../base/text/words.ts';
import { treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { checkText } from '../input.ts';
import { readSafeConfig } from '../project.ts';
import type { Work } from '../work/read-work.ts';
import { issuesOf, withClosing, withoutClosing } from './closes.ts';
import { defaultMessage, taskOf } from './default-message.ts';

/** `checkout` is where the config is read, which by default is where the agent was started. */
type Sources = { message?: string | undefined; checkout?: string };

type Described = Pick<Work, 'repository' | 'base' | 'head' | 'tree' | 'isPart'>;

export type Messages = {
  /** The message for one commit of all the work. */
  whole(): Promise<string>;
  /** The message for a commit of what the agent has left uncommitted. */
  pending(): Promise<string>;
};

export const hasPending = async ({ repository, head, tree }: Described) =>
  (await treeOf(repository, head)) !== tree;

/** Returns undefined if there is no writer. One that fails is reported, and holds nothing up. */
async function askWriter(ctx: Context, agent: Agent, work: Described, from: string, checkout: string) {
  try {
    const config = await readSafeConfig(ctx, checkout, agent.config_file, ['commitMessage']);
    if (!config.commitMessage) return undefined;
    ctx.progress(`Writing the commit message for ${agent.name}`);
    const [{ openAdviser }, { WRITER, writeMessage }] = await Promise.all([
      import('../adviser/adviser.ts'),
      import('./writer.ts'),
    ]);
    const writer = await openAdviser(ctx, WRITER, config.commitMessage, { config, checkout });
    const change = { at: work.repository, from, to: work.tree };
    return await writeMessage(writer, taskOf(ctx, agent), change, work.base);
  } catch (error) {
    ctx.signal.throwIfAborted();
    const { message, output, hint } = toProblem(error);
    const details = [message, output && `It said: ${lastLines(output, 1)}`, hint && `(${hint})`];
    ctx.warn(
      `commitMessage failed, so ${agent.name}'s work has the default message. ${details.filter(Boolean).join(' ')}`,
    );
    return undefined;
  }
}

/** The writer is asked only for a message that is wanted, and only once for it. */
export function messagesFor(ctx: Context, agent: Agent, work: Described, sources: Sources): Messages {
  const { message: given = agent.message, checkout = agent.checkout } = sources;
  function closing(message: string): string {
    const closed = withClosing(issuesOf(agent), message);
    // A part of the work closes an issue only if the user's own message says so.
    return work.isPart ? (sources.message ?? withoutClosing(closed)) : closed;
  }
  const known = new Map<string, string>();
  async function since(from: string): Promise<string> {
    const message =
      given ??
      known.get(from) ??
      (await askWriter(ctx, agent, work, from, checkout)) ??
      defaultMessage(ctx, agent);
    known.set(from, message);
    return closing(message);
  }
  return {
    whole: () => since(work.base),
    // With nothing pending, the message serves only for what the agent writes at the last moment.
    pending: async () =>
      (await hasPending(work)) ? since(work.head) : closing(given ?? defaultMessage(ctx, agent)),
  };
}

/** Lets a person edit `draft`, and calls `use` with the result. What they wrote is kept if `use` throws. */
export type EditMessage = <T>(
  name: string,
  draft: string,
  use: (message: string) => Promise<T>,
) => Promise<T>;

type Editing = Sources & { edit?: EditMessage | undefined; squash: boolean };

/**
 * Runs `action` with the message that the caller gave, or with `edit`, the one that they write. Call it before taking
 * any lock, because an editor may stay open for hours.
 */
export async function withMessage<T>(
  ctx: Context,
  agent: Agent,
  { edit, squash, ...sources }: Editing,
  readWork: () => Promise<Described>,
  action: (message: string | undefined) => Promise<T>,
): Promise<T> {
  if (!edit) return action(sources.message);
  const work = await readWork();
  const isSquashing = squash && (await hasPending({ ...work, head: work.base }));
  if (!isSquashing && !(await hasPending(work))) {
    ctx.warn(`${agent.name} has left nothing uncommitted, so there is no message to edit.`);
    return action(sources.message);
  }
  const messages = messagesFor(ctx, agent, work, sources);
  return edit(agent.name, await (squash ? messages.whole() : messages.pending()), (message) => {
    if (message === '') throw new MusterError('usage', 'The message is empty, so nothing was committed.');
    checkText(message, 'message');
    return action(message);
  });
}
