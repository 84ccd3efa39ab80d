/** This folder holds all that differs between Linux and macOS. This file says what each of them provides. */

export type Process = {
  pid: number;
  parent: number;
  group: number;
  /** When the process started. Together with the pid, this tells it from a later process that reuses the number. */
  started: string;
  /** Identifies the controlling terminal, if there is one. */
  terminal: string | undefined;
  /** The program and its arguments, joined by spaces. */
  commandLine(): string;
  /** The value that a variable had when the process started, if it can be read. */
  variable(name: string): string | undefined;
  /** Whether the system withholds the environment of a process that a command may have started. */
  isOpaque(): boolean;
  /** The working folder of an opaque process. */
  folder(): string | undefined;
};

/** A way to show a variable of a child and its descendants to `Process.variable`, even where they are opaque. */
export type Badge = {
  /** Append these to the child's three standard streams. */
  stdio: (number | 'ignore')[];
  release(): void;
};

export type Command = [file: string, ...args: string[]];

export type System = {
  /** Lists the live processes. Zombies are left out, because they hold nothing and can't be ended. */
  listProcesses(): Process[];
  /** Says when a process started and whether it is suspended, as by Ctrl+Z. Returns undefined if it is gone. */
  inspectProcess(pid: number): { started: string; isStopped: boolean } | undefined;
  /** Identifies a process's standard input, and says how much of a file has been read. Undefined if it can't be seen. */
  inputOf(pid: number): { id: string; offset: number } | undefined;
  /** Says whether a process that still has its pid has in fact ended, if that is cheap to find out. */
  isZombie(pid: number): boolean;
  /** Identifies the set of processes among which a pid has a meaning: one boot, and on Linux one pid namespace. */
  processSpace(): string;
  /** What must be added to a process's `started` to tell it from a process of another boot. */
  startedSince(): string;
  /**
   * Whether a port is known to be held by a process that `listOwn` doesn't give. Another user's process doesn't count,
   * since a daemon such as Docker's may be listening on behalf of one that it does.
   */
  isPortHeldByOther(port: number, listOwn: () => Process[]): boolean;
  badge(name: string, value: string): Badge;
  /** The name of a file that serves as a badge when a script holds it open on descriptor 9. None if none is needed. */
  badgeFile(name: string, value: string): string | undefined;
  /** Commands that copy a tree with its links, modes and times. Each is tried if the one before it fails. */
  copyCommands: Command[];
  /** The command that prints a terminal's settings. */
  terminalSettings(device: string): Command;
  /** The longest line, in bytes, that a terminal in line mode passes on. */
  longestLine: number;
  /** Whether a process's file events share one queue, which a change joins before its system call returns. */
  ordersFileEvents: boolean;
  /** Whether a user who is logged in at this machine, with these variables, has a desktop. */
  hasDesktop(env: Record<string, string | undefined>): boolean;
  /** The commands that may show a notice, best first. The text is never code. `title` must not start with a dash. */
  notifiers(title: string, body: string): Command[];
};
