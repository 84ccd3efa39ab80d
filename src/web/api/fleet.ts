/** The calls and the topic that concern the whole fleet. */
import * as z from 'zod';
import { findAgent } from '../../fleet/agent/find.ts';
import { type FleetUpdate, watchFleet } from '../../fleet/feed/watch.ts';
import { parseInput } from '../../fleet/input.ts';
import { type AutoSetting, listAutoSettings } from '../../fleet/messages/background-auto.ts';
import { openProject, readSafeConfig } from '../../fleet/project.ts';
import { listPrograms, listRepositories } from '../../fleet/start/form-options.ts';
import type { AgentJson } from '../../fleet/status/agent-json.ts';
import { listFormerCheckouts } from '../../fleet/undo/former-checkouts.ts';
import { MODEL_OPERATIONS } from '../../operations/for-models.ts';
import { USER_OPERATIONS } from '../../operations/for-users.ts';
import { PROMPT_START_CHARS, startOf, wholePrompt } from '../../state/long-prompts.ts';
import { agentsReader } from '../../state/store.ts';
import type { Call, Topic, WebContext } from './define.ts';

const repositoriesInput = z.object({ withFormer: z.boolean().default(false) });
const promptInput = z.object({ name: z.string() });

/** `withFormer` adds the repositories whose agents have all been killed. */
async function repositories(ctx: WebContext, input: z.input<typeof repositoriesInput>): Promise<string[]> {
  const former = parseInput(repositoriesInput, input).withFormer ? listFormerCheckouts(ctx) : [];
  return [...new Set([...(await listRepositories(ctx, ctx.roots)), ...former])];
}

async function prompt(ctx: WebContext, input: z.input<typeof promptInput>): Promise<string> {
  return wholePrompt(ctx, await findAgent(ctx, parseInput(promptInput, input).name));
}

/** Gives only the hosts' names, because their settings may hold keys. */
async function hosts(ctx: WebContext): Promise<string[]> {
  const config = await readSafeConfig(ctx, (await openProject(ctx)).checkout);
  return Object.keys(config.hosts ?? {});
}

/** Gives each operation's use case under the operation's name, with its types, which the page imports. */
function callsOf<Operations extends Record<string, { run: Call }>>(operations: Operations) {
  const calls = Object.entries(operations).map(([name, { run }]) => [name, run]);
  return Object.fromEntries(calls) as { [Name in keyof Operations]: Operations[Name]['run'] };
}

// `list` and `wait` get no route, because the page follows the `fleet` topic instead.
const { list, wait, ...operations } = { ...MODEL_OPERATIONS, ...USER_OPERATIONS };

export const FLEET_CALLS = {
  ...callsOf(operations),
  repositories,
  prompt,
  programs: listPrograms,
  hosts,
} satisfies Record<string, Call>;

export type FleetView = FleetUpdate & {
  /** The repositories in which `auto --background` is on. */
  auto: AutoSetting[];
  /** What is going wrong in the service. */
  backgroundProblems: string[];
};

/** A prompt may be 1 MiB and the whole fleet is sent at each change, so a long one is cut, and ends in an ellipsis. */
function withMarkedPrompt(agent: AgentJson, isStoredCut: boolean): AgentJson {
  const isCut = isStoredCut || agent.prompt.length > PROMPT_START_CHARS;
  return isCut ? { ...agent, prompt: `${startOf(agent.prompt)}…` } : agent;
}

const fleet: Topic<undefined, FleetView> = {
  run(ctx, _, send) {
    const records = agentsReader(ctx.paths);
    let backgroundProblems: string[] = [];
    let cut = new Set<string>();
    function onUpdate({ agents, problem }: FleetUpdate): void {
      if (!problem) cut = new Set(records().flatMap(({ id, prompt_digest }) => (prompt_digest ? id : [])));
      const marked = agents.map((agent) => withMarkedPrompt(agent, cut.has(agent.id)));
      send({ agents: marked, problem, auto: listAutoSettings(ctx), backgroundProblems });
    }
    function onProblems(problems: string[]): void {
      backgroundProblems = problems;
    }
    return watchFleet(ctx, { all: true, usage: true }, { onUpdate, onProblems });
  },
};

export const FLEET_TOPICS = { fleet };
