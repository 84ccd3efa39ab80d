import * as z from 'zod';
import type { Action } from '../../base/action.ts';
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import type { Autonomy } from '../../config/coder.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Seen } from '../messages.ts';
import type { ToolSpec } from '../models/model.ts';

export type ToolContext = {
  runtime: BaseRuntime;
  /** The real path of the work folder. */
  cwd: string;
  /** For any process that a tool starts. It has no provider keys. */
  env: Env;
  /** The id of the user message that began this turn. */
  turn: string;
  signal: AbortSignal;
  model: string;
  autonomy: Autonomy;
  /** A status line for the user. The model doesn't see it. */
  notice(text: string, options?: { isPassing: boolean }): void;
};

/** `before` is null for a new file. `path` is absolute and real. */
export type FileChange = { path: string; before: Buffer | null; after: Buffer };

export type ToolResult = { text: string; isError?: boolean; seen?: Seen };

/** A call that has been checked, and has done nothing yet. */
export type PreparedCall = {
  /** One line for a person, such as "edit src/app.ts". */
  title: string;
  /** What a request shows in the title's place, where one line can't hold all that is being allowed. */
  detail?: string;
  /** What the permission rules judge. Absent for a call that needs no permission. */
  action?: Action;
  /** Shown as a diff, and kept for a rewind. `run` makes this change, unless the file is no longer `before`. */
  change?: FileChange;
  /** `change` replaces only text that the model quoted exactly, so it can't undo an edit that the model missed. */
  isExact?: boolean;
  /** With an `action`: the user is asked each time, whatever the autonomy, and is shown this. */
  confirm?: { reason: string; patch?: string | undefined };
  run(): Promise<ToolResult>;
};

export type Tool = ToolSpec & {
  /** Calls of kind `edit`, `execute` and `other` run one at a time, in the model's order, and not in a plan. */
  kind: 'read' | 'search' | 'fetch' | 'think' | 'edit' | 'execute' | 'other';
  /** For one of kind `other` that has to run in order, but changes nothing of the user's. */
  fitsPlan?: true;
  /** Whatever this or `run` throws goes to the model as the call's error, with its hint. */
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
  /** The part of the system prompt that is read afresh for each request: AGENTS.md, skills and notes. */
  instructions(): Promise<string>;
  /** Ends what these turns started, even in an earlier run of muster. Returns how many terminals that was. */
  releaseTerminals(turns: readonly string[]): Promise<number>;
  /** Ends all that the conversation started. */
  close(): Promise<void>;
};

/** What lets a conversation lead workers. Its children get none of it. */
export type TeamKit = { tools: Tool[]; instructions: string };
