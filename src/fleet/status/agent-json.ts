import * as z from 'zod';
import type { Outcome } from '../../agents/outcome.ts';
import type { Request, Status } from '../../agents/status.ts';
import { type UsageLimit, usageLimitOf } from '../../agents/usage-limit.ts';
import { actionSchema } from '../../base/action.ts';
import type { Usage } from '../../base/usage.ts';
import type { DiffSize } from '../../git/diff.ts';
import type { AutoMode } from '../../state/background-auto.ts';
import { timestamp } from '../../state/record.ts';
import type { Measured } from '../work/read-work.ts';
import type { Standing } from '../work/standing.ts';
import type { AgentStatus } from './read-status.ts';

/** The fields that identify and describe what a waiting agent asks. */
export const dialogSchema = z.object({
  id: z.string(),
  kind: z.enum(['trust', 'tool', 'question', 'other']),
  summary: z.string(),
  /** These two are there only for a question whose choices are known. */
  choices: z.array(z.object({ label: z.string(), description: z.string() })).optional(),
  multiple: z.boolean().optional(),
});

export const requestJsonSchema = dialogSchema.extend({ action: actionSchema.nullable(), since: z.string() });

export type RequestJson = z.infer<typeof requestJsonSchema>;

export function toRequestJson({
  id,
  kind,
  summary,
  action,
  since,
  choices,
  multiple = false,
}: Request): RequestJson {
  return {
    id,
    kind,
    summary,
    ...(choices && { choices, multiple }),
    action: action ?? null,
    since: timestamp(since),
  };
}

/** An agent as `ls --json` shows it. Fields may be added, never changed. */
export type AgentJson = {
  name: string;
  program: string;
  status: Status;
  /** The outcome of the agent's latest turn. Unlike the status, it is still known after the program has ended. */
  outcome: Outcome;
  batch: string;
  /** The branch that its worktree is on, or with a detached HEAD, the one that it was given. */
  branch: string;
  base: string;
  worktree: string;
  session: string;
  port: number | null;
  url: string | null;
  /** Null when the work can't be measured. */
  added: number | null;
  removed: number | null;
  exitCode: number | null;
  /** `toAgentJson` gives only the start of a long prompt. Whoever prints JSON adds the rest with `withWholePrompts`. */
  prompt: string;
  createdAt: string;
  updatedAt: string;
  id: string;
  /** The user's checkout. */
  repository: string;
  /** The state of the dev server. It is null for an agent with no port. */
  dev: 'up' | 'starting' | 'down' | null;
  /** Why the status is what it is, or what is wrong. */
  detail: string | null;
  /** Further ports, by name. */
  ports: Record<string, number>;
  /** The model that was asked for, if one was. */
  model: string | null;
  /** What a `waiting` agent asks. */
  request: RequestJson | null;
  /** Whether the last turn ended in an error, which `detail` then gives. */
  failed: boolean;
  usage: Usage;
  /** The name of the agent's host, or null if it runs on this machine. */
  host: string | null;
  /** Whether it, and every check of its work, runs in a sandbox. */
  sandboxed: boolean;
  /** False if its host didn't answer, so that nothing current is known of it. */
  reachable: boolean;
  /** The agents, and the branch, that its work would conflict with. Null if that is not known. */
  conflicts: string[] | null;
  /** The conversation whose worker it is. */
  lead: string | null;
  /** The last thing that it said, or the last lines of output of a program with no adapter. Null if none is known. */
  lastMessage: string | null;
  /** Set if a provider's usage limit has stopped it. */
  limit: UsageLimit | null;
  /** Whether `auto --background` answers its requests. */
  auto: AutoMode;
  /** How many commits of its base branch it lacks. Null if it has no such branch, or that is not known. */
  behind: number | null;
  /** The git operation that its worktree is in the middle of, such as `merge` or `rebase`. */
  unfinished: string | null;
  /** Whether it has had work, and all of that has reached its base branch. */
  landed: boolean;
};

/** The facts about an agent that take longer to find out than its status. */
export type Measurements = {
  size?: DiffSize | undefined;
  /** Whether something listens on the agent's port that is not known to be another's. */
  answers?: boolean | undefined;
  /** Why the work can't be measured. */
  fault?: string | undefined;
  usage?: Usage | undefined;
  lastMessage?: string | undefined;
  work?: Measured | undefined;
  /** The default is that of `work`. */
  standing?: Standing | undefined;
  /** Set if the work is too large to store in git just to show it. `total` counts its files. */
  bulk?: { version: string; total: number } | undefined;
  conflicts?: string[] | undefined;
  /** The branch that the agent is on, if that is not the one in its record. */
  otherBranch?: string | undefined;
};

function devState({ agent, devPane, status }: AgentStatus, answers: boolean | undefined): AgentJson['dev'] {
  if (agent.port === undefined) return null;
  // Whatever answers while the agent has no dev window, as when it is stopped, is some other program.
  if (answers && devPane) return 'up';
  return (devPane ? !devPane.dead : status === 'starting') ? 'starting' : 'down';
}

export function toAgentJson(
  seen: AgentStatus,
  {
    size,
    answers,
    fault,
    usage,
    conflicts,
    lastMessage,
    otherBranch,
    work,
    standing = work?.standing,
  }: Measurements,
  auto: AutoMode,
): AgentJson {
  const { agent, pane } = seen;
  return {
    name: agent.name,
    program: agent.model,
    status: seen.status,
    outcome: seen.outcome,
    batch: agent.batch,
    branch: otherBranch ?? agent.branch_name,
    base: agent.branch_from,
    worktree: agent.worktree_path,
    session: pane?.session ?? agent.session,
    port: agent.port ?? null,
    url: agent.port === undefined ? null : `http://localhost:${agent.port}`,
    added: size?.added ?? null,
    removed: size?.removed ?? null,
    exitCode: seen.exitCode ?? null,
    prompt: agent.prompt,
    createdAt: agent.created_at,
    updatedAt: timestamp(Math.max(Date.parse(agent.updated_at) || 0, pane?.activeAt ?? 0)),
    id: agent.id,
    repository: agent.checkout,
    dev: devState(seen, answers),
    detail: seen.silence?.message ?? fault ?? seen.detail ?? null,
    ports: agent.ports ?? {},
    model: agent.program.model ?? null,
    request: seen.request ? toRequestJson(seen.request) : null,
    failed: seen.failed ?? false,
    host: agent.host?.name ?? null,
    sandboxed: agent.sandbox !== undefined,
    reachable: seen.silence === undefined,
    conflicts: conflicts ?? null,
    lead: agent.lead ?? null,
    lastMessage: lastMessage ?? null,
    limit: usageLimitOf(seen) ?? null,
    auto,
    behind: standing?.behind ?? null,
    unfinished: standing?.unfinished ?? null,
    landed: standing?.landed ?? false,
    usage: usage ?? { inputTokens: null, outputTokens: null, costUsd: null },
  };
}
