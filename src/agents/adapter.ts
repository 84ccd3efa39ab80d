/**
 * This folder runs an agent's program and reads its state. This file defines an adapter, which is all that muster needs
 * to know about one program. The adapters themselves are in programs/.
 */

import type { Env } from '../base/env.ts';
import type { Usage } from '../base/usage.ts';
import type { Dialog } from './dialog.ts';
import type { HookEvent } from './events.ts';
import type { Ending, TurnReport } from './outcome.ts';
import type { Proposal } from './proposal.ts';
import type { SandboxPlan, SandboxRequest } from './sandboxed/plan.ts';

export type Launch = {
  /** Empty when the program is to start with no prompt. */
  prompt: string;
  promptFile: string;
  model: string | undefined;
  /** The conversation to return to. */
  conversation: string | undefined;
  /** Another agent's conversation to start from a copy of, as `forkPoint` gave it. Never set with `conversation`. */
  fork?: string | undefined;
  /** The agent's private metadata folder. */
  dir: string;
  worktree: string;
  /** The environment that the program will get, before the adapter's additions. */
  env: Env;
  /** The user's own arguments for the program. */
  own?: readonly string[];
  /** Whether the installed version is known to refuse a flag. This runs the program, so ask only where it matters. */
  lacksFlag?(flag: string): boolean;
};

export type LaunchPlan = {
  /** Replaces the user's own arguments, where some would clash with the adapter's. */
  own?: string[];
  /** Arguments that go before the user's own, such as a subcommand. */
  leading?: string[];
  args: string[];
  env?: Env;
  /** Files to write to `dir` before the launch, as a map from name to content. */
  files?: Record<string, string>;
  /** A file to give the program as its standard input. */
  stdin?: string | undefined;
  /** Facts that the adapter needs later. They are stored as the payload of this launch's `launch` event. */
  notes?: Record<string, string>;
};

/** Where to find what a program has recorded. These records can be read even when it is not running. */
export type AdapterRecords = {
  dir: string;
  worktree: string;
  /** The events of all the program's launches, oldest first. */
  history: readonly HookEvent[];
};

export type LaunchRecords = AdapterRecords & {
  /** The events of one launch alone. The first is named `launch`. */
  events: readonly HookEvent[];
};

/** Everything from which an adapter reads a running program's status. `title` is the terminal's title. */
export type Signals = LaunchRecords & { screen: string; title: string };

type Progress = {
  /** How many messages the program has taken in this launch, if that can be counted. */
  turns?: number | undefined;
  /** For a program whose turns can't be counted, any text that differs between one `ready` and the next. */
  mark?: string | undefined;
};

/** What an adapter reads from a running program's signals. */
export type Activity = TurnReport &
  Progress &
  ({ status: 'running' | 'ready' } | { status: 'waiting'; dialog: Dialog });

/** A program's signals at one moment, and what its adapter makes of them. */
export type Readout = { signals: Signals; activity: Activity | undefined };

/** A connection to a running program. While an adapter holds it, no other muster command sends the program input. */
export type Channel = {
  /** The agent's name, for use in error messages. */
  name: string;
  /** The executable that the program was started with. */
  executable: string;
  env: Env;
  signal: AbortSignal;
  /** Reads the program's signals afresh. Throws if the program has ended. */
  read(): Promise<Readout>;
  /** Sends text as a bracketed paste. */
  paste(text: string): Promise<void>;
  /** Sends bytes as if they were typed. `KEYS` in tmux/input.ts has those of the special keys. */
  type(keys: string): Promise<void>;
  /** Checks once more that no dialog is open, and types Enter. Throws if one is open. */
  submit(): Promise<void>;
  /** Throws unless every line of `text` can get through the terminal whole. */
  checkFits(text: string): Promise<void>;
};

export type Message = {
  text: string;
  /** A leading ! or / is meant for the program itself, and not for its model. */
  raw: boolean;
};

export type Answer = 'approve' | 'deny';

export type Adapter = {
  /** The adapter's name, which is also the name of the program's executable. */
  name: string;
  /** Plans a launch, and writes nothing itself. Throws a usage error for an input that the program can't be given. */
  launch(launch: Launch): LaunchPlan;
  /**
   * Reads the program's status, or returns undefined if the signals don't show it. This is called twice a second for
   * each agent, so it must start no process.
   */
  read?(signals: Signals): Activity | undefined;
  /**
   * How the launch's last turn ended, from files alone, since the program and its screen may be gone. A turn that
   * was still under way is `interrupted`. Undefined if no turn is on record.
   */
  lastEnding?(records: LaunchRecords): Ending | undefined;
  /** Sends a message, and says whether the program was seen to take it. It is called only when no dialog is open. */
  deliver?(channel: Channel, message: Message): Promise<{ confirmed: boolean }>;
  /** The change that the open `tool` dialog would make, or undefined if that isn't known for certain. */
  proposal?(signals: Signals, dialog: Dialog): Proposal | undefined | Promise<Proposal | undefined>;
  /** Answers the `trust` or `tool` dialog that is open. An approval covers only this one request. */
  answer?(channel: Channel, dialog: Dialog, answer: Answer): Promise<void>;
  /** Answers the open question with these of its `choices`, which are counted from 1. */
  choose?(channel: Channel, dialog: Dialog, numbers: readonly number[]): Promise<void>;
  /** The id of a conversation that can be returned to. */
  conversation?(records: AdapterRecords): string | undefined;
  /** Names the conversation for `launch` to fork in another worktree. A program that can't fork one lacks this. */
  forkPoint?(records: AdapterRecords): string | undefined;
  /** The file of the conversation that `forkPoint` gives, and the name that it would have in a sandboxed program's folder. */
  conversationFile?(records: AdapterRecords): { file: string; name: string } | undefined;
  /** What the program needs in a sandbox. */
  inSandbox(request: SandboxRequest): SandboxPlan;
  /** The last thing that the model said to the user, in any launch. Errors and what subagents said don't count. */
  lastMessage?(records: AdapterRecords): string | undefined;
  /** Adds up the tokens and cost of all the program's launches. */
  usage?(records: AdapterRecords): Usage | undefined;
};
