/** What muster needs to know of a program. Each program's answers are in one file under programs/. */

import type { Env } from '../base/env.ts';
import type { Dialog } from './dialog.ts';
import type { HookEvent } from './events.ts';
import type { Ending } from './outcome.ts';

export type Launch = {
  /** Empty when the program is to start with no prompt. */
  prompt: string;
  promptFile: string;
  model: string | undefined;
  /** The conversation to return to. */
  conversation: string | undefined;
  /** The agent's private metadata folder. */
  dir: string;
  worktree: string;
  /** What the program will be given, before the adapter's own additions. */
  env: Env;
  /** The user's own arguments for the program. */
  own?: readonly string[];
};

export type LaunchPlan = {
  /** Replaces the user's own arguments, where some would clash with the adapter's. */
  own?: string[];
  /** Go before the user's own arguments: a subcommand, for instance. */
  leading?: string[];
  args: string[];
  env?: Env;
  /** Written to `dir` before the launch, by name. */
  files?: Record<string, string>;
  /** A file to give the program as its standard input. */
  stdin?: string | undefined;
  /** Kept as the payload of this launch's `launch` event. */
  notes?: Record<string, string>;
};

/** What a program has left behind. There even when it is not running. */
export type AdapterRecords = {
  dir: string;
  worktree: string;
  /** Of all its launches, oldest first. */
  history: readonly HookEvent[];
};

export type LaunchRecords = AdapterRecords & {
  /** Of one launch alone. The first is named `launch`. */
  events: readonly HookEvent[];
};

export type Signals = LaunchRecords & { screen: string; title: string };

export type Activity = ({ status: 'running' | 'ready' } | { status: 'waiting'; dialog: Dialog }) & {
  /** Such as an API error, or INTERRUPTED for a turn that Esc or a denied request ended. */
  detail?: string | undefined;
  /** The last turn ended in an error. */
  failed?: boolean | undefined;
  /** How many messages it has taken in this launch, if that can be counted. */
  turns?: number | undefined;
  /** For a program whose turns can't be counted: anything that differs between one `ready` and the next. */
  mark?: string | undefined;
};

/** Null is unknown. `inputTokens` includes those read from or written to a cache. */
export type Usage = { inputTokens: number | null; outputTokens: number | null; costUsd: number | null };

/** A program's signals at one moment, and what its adapter makes of them. */
export type Readout = { signals: Signals; activity: Activity | undefined };

/** The way to a running program. The holder has sole use of its input. */
export type Channel = {
  /** The agent's, for messages. */
  name: string;
  /** The executable that it was started with. */
  executable: string;
  env: Env;
  signal: AbortSignal;
  /** Reads its signals afresh. Throws if it has ended. */
  read(): Promise<Readout>;
  /** A bracketed paste. */
  paste(text: string): Promise<void>;
  /** Bytes as if typed; see KEYS. */
  type(keys: string): Promise<void>;
  /** Types Enter, unless a last look finds a dialog open: then it throws. */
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
  /** Also the name of its executable. */
  name: string;
  /** Throws a usage error for what the program can't be given. Writes nothing itself. */
  launch(launch: Launch): LaunchPlan;
  /** Undefined when the signals don't say. Called twice a second for each agent, so it starts no process. */
  read?(signals: Signals): Activity | undefined;
  /**
   * How the launch's last turn ended, from files alone, since the program and its screen may be gone. A turn that
   * was still under way is `interrupted`. Undefined if no turn is on record.
   */
  lastEnding?(traces: LaunchRecords): Ending | undefined;
  /** Called with no dialog open. Says whether the program was seen to take the message. */
  deliver?(channel: Channel, message: Message): Promise<{ confirmed: boolean }>;
  /** Answers a `trust` or `tool` dialog, for this once. It is the one open when this is called. */
  answer?(channel: Channel, dialog: Dialog, answer: Answer): Promise<void>;
  /** The id of a conversation that can be returned to. */
  conversation?(traces: AdapterRecords): string | undefined;
  /** Over all its launches. */
  usage?(traces: AdapterRecords): Usage | undefined;
};
