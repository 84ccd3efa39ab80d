/**
 * This folder holds the coder's tools, and this file says what a tool is. A call has two steps: `prepare` checks the
 * input and describes what would happen, and `run` does it once that has been permitted.
 */
import * as z from 'zod';
import type { Action } from '../../base/action.ts';
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import type { Autonomy } from '../../config/coder.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { FileVersion, Instructions } from '../messages.ts';
import type { ToolSpec } from '../models/model.ts';

export type ToolContext = {
  runtime: BaseRuntime;
  /** The real path of the work folder. */
  cwd: string;
  /** The environment for any process that a tool starts. It has no provider keys. */
  env: Env;
  /** The id of the user message that began this turn. */
  turn: string;
  signal: AbortSignal;
  model: string;
  autonomy: Autonomy;
  /** How many characters a result may have. It is less for a model with a small context. */
  room: number;
  /** Shows the user a status line, which the model doesn't see. */
  notice(text: string, options?: { isPassing: boolean }): void;
};

/** `before` is null for a new file. `path` is absolute and real. */
export type FileChange = { path: string; before: Buffer | null; after: Buffer };

export type ToolResult = { text: string; isError?: boolean; seen?: FileVersion };

/** A call that has been checked, and has done nothing yet. */
export type PreparedCall = {
  /** One line for a person, such as "edit src/app.ts". */
  title: string;
  /** A permission request shows this instead of the title, when one line can't hold all that would be allowed. */
  detail?: string;
  /** What the permission rules judge. Absent for a call that needs no permission. */
  action?: Action;
  /**
   * The file change that `run` will make, unless the file no longer holds `before`. It is shown as a diff, and recorded
   * for a rewind.
   */
  change?: FileChange;
  /** `change` replaces only text that the model quoted exactly, so it can't undo an edit that the model missed. */
  isExact?: boolean;
  /** If set along with `action`, the user is asked every time, whatever the autonomy, and is shown this reason. */
  confirm?: { reason: string; patch?: string | undefined };
  run(): Promise<ToolResult>;
};

export type Tool = ToolSpec & {
  /** Calls of kind `edit`, `execute` and `other` run one at a time in the model's order, and not in plan mode. */
  kind: 'read' | 'search' | 'fetch' | 'think' | 'edit' | 'execute' | 'other';
  /** Allows a tool of kind `other` in plan mode. It is for tools that must run in order, but change nothing. */
  fitsPlan?: true;
  /** An error thrown by this or by `run` goes to the model as the call's result, with its hint. */
  prepare(input: unknown, context: ToolContext): Promise<PreparedCall>;
};

export const mayChange = (kind: Tool['kind']) => kind === 'edit' || kind === 'execute' || kind === 'other';

type Definition<Input> = Omit<Tool, 'parameters' | 'prepare'> & {
  input: z.ZodType<Input>;
  prepare(input: Input, context: ToolContext): PreparedCall | Promise<PreparedCall>;
};

export function defineTool<Input>({ input: schema, prepare, ...spec }: Definition<Input>): Tool {
  const { $schema, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  return {
    ...spec,
    parameters,
    async prepare(input, context) {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new MusterError('usage', z.prettifyError(parsed.error));
      return prepare(parsed.data, context);
    },
  };
}

/** The standard tools of one conversation, and the processes that they leave running. */
export type Toolbox = {
  tools: Tool[];
  /** Reads AGENTS.md, the skills and the notes as they are now. */
  instructions(): Promise<Instructions>;
  /** Ends the processes that these turns started, even in an earlier run of muster, and counts their terminals. */
  releaseTerminals(turns: readonly string[]): Promise<number>;
  /** Ends every process that the conversation started. */
  close(): Promise<void>;
};

/** The tools and instructions with which a conversation leads workers. Its child conversations don't get them. */
export type TeamKit = { tools: Tool[]; instructions: string };
