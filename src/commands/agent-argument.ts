/** The argument that names an agent. Inside an agent's worktree it can be left out. */
import { MusterError } from '../base/error.ts';
import { agentHere } from '../fleet/agent/find.ts';
import type { App } from './app.ts';

export const HERE = 'default: the one whose worktree you are in';

export const NAME_ARGUMENT = ['[name]', `the agent (${HERE})`] as const;

/** Returns the name that was typed, or else that of the agent in whose worktree the user is. */
export async function nameOrHere({ ctx }: App, typed: string | undefined): Promise<string> {
  const name = typed ?? (await agentHere(ctx))?.name;
  if (name !== undefined) return name;
  throw new MusterError('usage', "No agent is named, and this folder is in no agent's worktree.", {
    hint: 'give a name; muster ls lists them',
  });
}

export async function namesOrHere(app: App, typed: string[]): Promise<string[]> {
  return typed.length > 0 ? typed : [await nameOrHere(app, undefined)];
}

/** For a command to which no names mean all the agents. */
export async function namesOrHereOrAll({ ctx }: App, typed: string[]): Promise<string[]> {
  const here = typed.length === 0 && (await agentHere(ctx));
  return here ? [here.name] : typed;
}

export const ALL_NAMES_ARGUMENT = ['[names...]', `the agents, or "all" (${HERE}, else all)`] as const;

/**
 * Parts `NAME TEXT...`. Only a first argument with a space in it starts the text, since no name has one. A single
 * word is always a name, so that a misspelt one is refused, and not sent to the wrong agent as a message.
 */
export async function nameAndText(app: App, first: string | undefined, rest: string[]) {
  const isText = first !== undefined && /\S\s+\S/.test(first);
  return { name: await nameOrHere(app, isText ? undefined : first), words: isText ? [first, ...rest] : rest };
}
