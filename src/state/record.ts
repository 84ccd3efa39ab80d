/** The record that `state.json` holds for each agent. */

import * as z from 'zod';
import { sandboxGrantsSchema } from './sandbox-grants.ts';

// zod would compile each schema to code on first use, which a short-lived command never earns back.
z.config({ jitless: true });

export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);
const absolutePath = z.string().startsWith('/');
const port = z.int().min(1).max(65_535);

export const statusPatterns = z.object({
  running: z.string().optional(),
  waiting: z.string().optional(),
  ready: z.string().optional(),
});

export type StatusPatterns = z.infer<typeof statusPatterns>;

/** How to start the program again. Its `env` may hold API keys, so that is not stored but read from config. */
const programSchema = z.looseObject({
  command: z.tuple([z.string()], z.string()),
  adapter: z.string().optional(),
  model: z.string().optional(),
  patterns: statusPatterns.optional(),
});

export const landingSchema = z.object({
  branch: z.string(),
  /** What the branch was moved to. */
  commit: objectId,
  /** The last of the agent's commits that this landing included. */
  head: objectId,
  /** Only a part of the work landed, which doesn't finish the agent's task. */
  is_partial: z.boolean().optional(),
});

/** All that is needed to reach an agent's host again, even if the host has been removed from the config. */
export const hostAddressSchema = z.intersection(
  /** `installation` keeps this data folder's agents apart from another's on the same host. */
  z.object({ name: z.string(), installation: z.string().regex(/^[0-9a-f]{12}$/) }),
  z.union([
    z.object({ ssh: z.string().regex(/^[^-\s]\S*$/) }),
    z.object({
      kubernetes: z.object({
        kubeconfig: z.string().optional(),
        context: z.string(),
        namespace: z.string(),
        hasVolume: z.boolean(),
      }),
    }),
  ]),
);

export type HostAddress = z.infer<typeof hostAddressSchema>;

const pullSchema = z.object({
  url: z.string(),
  /** The remote for the repository that the request goes into. */
  remote: z.string(),
  /** The request's branch and the one that it goes into, as the forge names them. */
  branch: z.string(),
  into: z.string(),
  /** The `OWNER/REPO` that has the request's branch, if that is not the remote's. */
  fork: z.string().optional(),
});

export type Pull = z.infer<typeof pullSchema>;

/** The schema is loose, so that fields from a later release survive when this release rewrites the record. */
export const agentSchema = z.looseObject({
  // These fields are the ones that Uzi's records have.
  git_repo: z.string(),
  branch_from: z.string(),
  branch_name: z.string().min(1),
  /** Only the start, if the record has a `prompt_digest`. `long-prompts.ts` gives the whole. */
  prompt: z.string(),
  worktree_path: absolutePath,
  port: port.optional(),
  model: z.string(),
  created_at: z.string(),
  updated_at: z.string(),

  /** A random id that is never reused. It names the metadata folder, and marks the agent's panes and processes. */
  id: z.string().regex(/^[0-9a-f]{12}$/),
  name: z.string().min(1),
  session: z.string().min(1),
  batch: z.string(),
  /** The SHA-256 of a prompt that is too long for the record. */
  prompt_digest: z.string().optional(),
  /** Any phase but `live` is an intent that some command is working on, or died working on. */
  phase: z.enum(['starting', 'live', 'landing', 'syncing', 'removing', 'restoring']),
  program: programSchema,
  git_dir: absolutePath,
  /** The user's checkout that the agent was started from. */
  checkout: absolutePath,
  /** Set if `--config` named the config. */
  config_file: absolutePath.optional(),
  /** The agent's own work is what came after this commit. A checkpoint moves it. */
  base_commit: objectId,
  /** The branch that the base was taken from, or that the work last landed on. */
  base_ref: z.string().optional(),
  /** The last checkpoint. */
  landing: landingSchema.optional(),
  /** The history entry that says what `landing`, `syncing`, `removing` or `restoring` is to do. */
  operation: z.int().optional(),
  /** Set while the agent is queued. It is launched when fewer than this many agents of its repository are working. */
  queued_under: z.int().optional(),
  /** Why the last attempt to launch this queued agent failed. */
  launch_error: z.string().optional(),
  /** Why the service's last attempt to fetch this remote agent's work failed. */
  fetch_error: z.string().optional(),
  /** Further ports, by name. */
  ports: z.record(z.string(), port).optional(),
  /** Ignored paths that were copied in from the user's checkout. */
  copied: z.array(z.string()).optional(),
  /** The branch is the user's own, so it is never rewritten or deleted. */
  keeps_branch: z.boolean().optional(),
  /** The worktree is the user's own, which `adopt` took over, so it is never set up, torn down or deleted. */
  keeps_worktree: z.boolean().optional(),
  /** The pull request that the agent was started on. */
  pull: pullSchema.optional(),
  /** The first base held the user's uncommitted changes. */
  dirty_base: z.boolean().optional(),
  /** The program was given the prompt in an earlier launch. */
  prompted: z.boolean().optional(),
  /** The issue that its work closes, such as `#12`. */
  closes: z.string().optional(),
  /** The commit message that its task gives. */
  message: z.string().optional(),
  /** The conversation that started the agent as its worker. */
  lead: z.string().optional(),
  /**
   * Set if the agent runs on a host. Its branch, session and `worktree_path` are there, and its ports are on this
   * machine.
   */
  host: hostAddressSchema.optional(),
  /** The name of the host's copy of the repository. It stays the same when the local repository is moved. */
  mirror: z.string().optional(),
  /** Set if the agent, and all code that it can influence, runs in a sandbox. */
  sandbox: sandboxGrantsSchema.optional(),
  /** The agent was imported from Uzi, so its pane runs a shell into which the program's command was typed. */
  adopted: z.boolean().optional(),
});

export type Agent = z.infer<typeof agentSchema>;

/** The newest version of the files that hold records: `state.json`, each record's copy, and the history's entries. */
export const RECORDS_VERSION = 2;

export const recordsVersionSchema = z.literal([1, RECORDS_VERSION]);

/**
 * Version 2 differs only in `prompt_digest`, `keeps_worktree` and `sandbox`. A release that doesn't know those would take
 * the start of a prompt for the whole, delete the user's folder, or run an agent outside its sandbox, so it must refuse a
 * file that has one.
 */
export const versionFor = (agents: readonly Agent[]) =>
  agents.some((agent) => agent.prompt_digest !== undefined || agent.keeps_worktree || agent.sandbox)
    ? RECORDS_VERSION
    : 1;

export type StoredProgram = Agent['program'];

/** ISO 8601 in UTC, to the second. */
export function timestamp(ms = Date.now()): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Whether the worktree has been made and is not being taken away. */
export const hasFiles = ({ phase }: Agent) => phase === 'live' || phase === 'landing' || phase === 'syncing';

export const isQueued = (agent: Agent) => agent.queued_under !== undefined;

export const portsOf = ({ port, ports }: Agent): number[] => [
  ...(port ? [port] : []),
  ...Object.values(ports ?? {}),
];
