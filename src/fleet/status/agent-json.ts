import * as z from 'zod';
import type { Usage } from '../../agents/adapter.ts';
import type { Outcome } from '../../agents/outcome.ts';
import type { Request, Status } from '../../agents/status.ts';
import { actionSchema } from '../../base/action.ts';
import type { DiffSize } from '../../git/diff.ts';
import { timestamp } from '../../state/record.ts';
import type { Measured } from '../work/read-work.ts';
import type { AgentStatus } from './read-status.ts';

/** The fields that identify and describe what a waiting agent asks. */
export const dialogSchema = z.object({
  id: z.string(),
  kind: z.enum(['trust', 'tool', 'question', 'other']),
  summary: z.string(),
});

export const requestJsonSchema = dialogSchema.extend({ action: actionSchema.nullable(), since: z.string() });

export type RequestJson = z.infer<typeof requestJsonSchema>;

export function toRequestJson({ id, kind, summary, action, since }: Request): RequestJson {
  return { id, kind, summary, action: action ?? null, since: timestamp(since) };
}

/** An agent as `ls --json` shows it. Fields may be added, never changed. */
export type AgentJson = {
  name: string;
  program: string;
  status: Status;
  /** How its latest turn stands. Unlike the status, this outlives its program. */
  outcome: Outcome;
  batch: string;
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
  prompt: string;
  createdAt: string;
  updatedAt: string;
  id: string;
  /** The user's checkout. */
  repository: string;
  /** Null with no port. */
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
  /** Null on this machine. */
  host: string | null;
  /** False if its host didn't answer, so that nothing current is known of it. */
  reachable: boolean;
  /** The agents, and the branch, that its work would conflict with. Null if that is not known. */
  conflicts: string[] | null;
  /** The conversation whose worker it is. */
  lead: string | null;
};

/** What takes longer to find out than the status. */
export type Measurements = {
  size?: DiffSize | undefined;
  answers?: boolean | undefined;
  fault?: string | undefined;
  usage?: Usage | undefined;
  work?: Measured | undefined;
  /** Set if the work is too much to store in git for a mere look. `total` counts its files. */
  bulk?: { version: string; total: number } | undefined;
  conflicts?: string[] | undefined;
};

function devState({ agent, devPane, status }: AgentStatus, answers: boolean | undefined): AgentJson['dev'] {
  if (agent.port === undefined) return null;
  if (answers) return 'up';
  return (devPane ? !devPane.dead : status === 'starting') ? 'starting' : 'down';
}

export function toAgentJson(
  observation: AgentStatus,
  { size, answers, fault, usage, conflicts }: Measurements,
): AgentJson {
  const { agent, pane } = observation;
  return {
    name: agent.name,
    program: agent.model,
    status: observation.status,
    outcome: observation.outcome,
    batch: agent.batch,
    branch: agent.branch_name,
    base: agent.branch_from,
    worktree: agent.worktree_path,
    session: pane?.session ?? agent.session,
    port: agent.port ?? null,
    url: agent.port === undefined ? null : `http://localhost:${agent.port}`,
    added: size?.added ?? null,
    removed: size?.removed ?? null,
    exitCode: observation.exitCode ?? null,
    prompt: agent.prompt,
    createdAt: agent.created_at,
    updatedAt: timestamp(Math.max(Date.parse(agent.updated_at) || 0, pane?.activeAt ?? 0)),
    id: agent.id,
    repository: agent.checkout,
    dev: devState(observation, answers),
    detail: observation.silence?.message ?? fault ?? observation.detail ?? null,
    ports: agent.ports ?? {},
    model: agent.program.model ?? null,
    request: observation.request ? toRequestJson(observation.request) : null,
    failed: observation.failed ?? false,
    host: agent.host?.name ?? null,
    reachable: observation.silence === undefined,
    conflicts: conflicts ?? null,
    lead: agent.lead ?? null,
    usage: usage ?? { inputTokens: null, outputTokens: null, costUsd: null },
  };
}
