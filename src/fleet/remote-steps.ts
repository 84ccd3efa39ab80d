/**
 * The steps of use cases that must happen where an agent's files and processes are. src/hosts/ carries them out
 * for an agent on another machine, so no use case asks where an agent is.
 */

import type { Answer, Message, Usage } from '../agents/adapter.ts';
import type { Action } from '../base/action.ts';
import type { Check } from '../config/checks.ts';
import type { Config } from '../config/load.ts';
import type { Decision, Policy } from '../permissions/decide.ts';
import type { Saved } from '../state/history.ts';
import type { Agent, Site } from '../state/record.ts';
import type { ScreenFrame } from '../tmux/panes.ts';
import type { Checked } from './checks/run-checks.ts';
import type { Context } from './context.ts';
import type { Finding } from './doctor/finding.ts';
import type { Answered } from './messages/approve-deny.ts';
import type { Delivery } from './messages/send.ts';
import type { Project } from './project.ts';
import type { Output, Role } from './session/logs.ts';
import type { Resumed } from './session/resume.ts';
import type { RunResult } from './session/run.ts';
import type { Keystrokes } from './session/web-terminal.ts';
import type { Measurements } from './status/agent-json.ts';
import type { StatusReader, StatusReaderOptions } from './status/read-status.ts';
import type { Tip } from './work/lineage/fate.ts';
import type { baseTipOf, Work } from './work/read-work.ts';
import type { Stray } from './work/stray-work.ts';
import type { Target } from './work/target-branch.ts';
import type { WorkspaceSettings } from './workspace/trial.ts';

type Step<Args extends unknown[], Result> = (ctx: Context, agent: Agent, ...args: Args) => Promise<Result>;

/** Each has a form for this machine, which `routed` wraps. */
export type AgentSteps = {
  measure: Step<[withUsage: boolean, tipOf?: typeof baseTipOf], Measurements>;
  usage: Step<[], Usage | undefined>;
  conversation: Step<[], string | undefined>;
  output: Step<[role: Role], Output>;
  screen: Step<[], string[]>;
  frame: Step<[], ScreenFrame | null>;
  attach: Step<[role: Role], number>;
  typeAt: Step<[Keystrokes], void>;
  deliver: Step<[Message], Delivery>;
  judge: Step<[Action | undefined, Pick<Policy, 'rules' | 'strict'>], Decision>;
  answer: Step<[id: string, Answer], Answered>;
  run: Step<[command: string, closeAfter: boolean], RunResult>;
  resume: Step<[Config, opening?: string], Resumed>;

  /** `onto` is the branch that the work may land on. `included` are paths to count as work whatever they hold. */
  readWork: Step<[onto?: Tip, included?: readonly string[]], Work>;
  findStrays: Step<[Work, onto: string], Stray[]>;
  vetWork: Step<[Work], void>;
  adoptCommit: Step<[Work, parent: string, commit: string], boolean>;
  runChecks: Step<[WorkspaceSettings, Check[], commit: string], Checked>;
  openMerge: Step<[Target, message: string | undefined], string[]>;
  closeMerge: Step<[Target], string[]>;
  checkRemovable: Step<[], void>;
  save: Step<[force: boolean], Saved | undefined>;
  teardown: Step<[Config], void>;
  restoreWorktree: Step<[Saved, otherBranch: string | undefined], Agent>;
};

export type Elsewhere = AgentSteps & {
  /** How to reach the host that config names. */
  siteOf(ctx: Context, name: string, config: Config): Promise<Site>;
  /** Brings up a reserved agent. If this throws, its program is not running. */
  start: Step<[Config], void>;
  stop: Step<[], void>;
  /** Deletes what an agent has there, if that is safe. Never rejects: what stays is warned of. */
  deleteRemoteFiles: Step<[], void>;
  createStatusReader(ctx: Context, options: StatusReaderOptions): StatusReader;
  diagnoseAgents(ctx: Context, here: Project | undefined): Promise<Finding[]>;
  diagnoseHosts(ctx: Context): Promise<Finding[]>;
};

export function routed<Name extends keyof AgentSteps>(name: Name, here: AgentSteps[Name]): AgentSteps[Name] {
  const step: Step<never[], unknown> = async (ctx, agent, ...args) => {
    const chosen = agent.host ? (await ctx.hosts())[name] : here;
    return (chosen as unknown as typeof step)(ctx, agent, ...args);
  };
  return step as unknown as AgentSteps[Name];
}

export const isLocal = ({ host }: Agent) => host === undefined;

export const isRemote = ({ host }: Agent) => host !== undefined;
