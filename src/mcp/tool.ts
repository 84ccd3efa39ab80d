/** What every tool shares: the `work_dir` input, the permission policy and the annotations. */
import fs from 'node:fs';
import path from 'node:path';
import type { ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { ignoring, MusterError } from '../base/error.ts';
import type { Context } from '../fleet/context.ts';
import type { Effect } from '../operations/operation.ts';
import type { ToolOutcome } from './result.ts';

export const POLICIES = ['reject', 'allow'] as const;

export type Policy = (typeof POLICIES)[number];

/** The context of one call. Its `cwd` is the call's `work_dir`, and its signal aborts on cancellation. */
export type Call = Context & { policy: Policy };

const common = z.object({ work_dir: z.string(), permission_policy: z.enum(POLICIES).optional() });

export type McpTool = {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  schema: z.ZodObject;
  /** The call's context is `server`, with the folder and the policy replaced by those in `input`. */
  run(server: Call, input: unknown): Promise<ToolOutcome>;
};

const ANNOTATIONS: Record<Effect, ToolAnnotations> = {
  reads: { readOnlyHint: true, openWorldHint: false },
  adds: { readOnlyHint: false, destructiveHint: false },
  changes: { readOnlyHint: false, destructiveHint: true },
};

export const HOW_TO_ALLOW =
  'if the user agrees, pass permission_policy "allow", or start the server with --permission-policy allow';

/** The `permission_policy` input, for a tool in which the policy "allow" permits `what`. */
export const policyInput = (what: string) => ({
  permission_policy: z
    .enum(POLICIES)
    .optional()
    .describe(`"allow" permits ${what}. Pass it only if the user has agreed. Default: the server's policy`),
});

export const offsetInput = z.int().min(0).default(0).describe('How many to skip, if a result was cut');

function resolveWorkDir(given: string): string {
  const hint = "give the absolute path of the project's folder";
  if (!path.isAbsolute(given))
    throw new MusterError('usage', `work_dir must be an absolute path, and "${given}" is not.`, { hint });
  const real = ignoring(['ENOENT', 'ENOTDIR', 'ERR_INVALID_ARG_VALUE'], () => fs.realpathSync.native(given));
  if (real && fs.statSync(real).isDirectory()) return real;
  throw new MusterError('usage', `There is no folder ${given}.`, { hint });
}

export function defineTool<Shape extends z.ZodRawShape>(tool: {
  name: string;
  description: string;
  effect: Effect;
  input: Shape;
  run(call: Call, input: z.output<z.ZodObject<Shape>>): Promise<ToolOutcome>;
}): McpTool {
  const workDir = z.string().describe("The absolute path of the project's folder");
  return {
    name: tool.name,
    description: tool.description,
    annotations: ANNOTATIONS[tool.effect],
    // An unknown input is an error, because ignoring a misspelt dry_run would land the work.
    schema: z.strictObject({ work_dir: workDir, ...tool.input }),
    async run(server, input) {
      const { work_dir, permission_policy = server.policy } = common.parse(input);
      const call = { ...server, cwd: resolveWorkDir(work_dir), policy: permission_policy };
      return tool.run(call, z.object(tool.input).parse(input));
    },
  };
}
