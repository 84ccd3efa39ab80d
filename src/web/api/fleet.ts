/** The calls and the topic that concern the whole fleet. */
import { type FleetUpdate, watchFleet } from '../../fleet/feed/watch.ts';
import { openProject, readSafeConfig } from '../../fleet/project.ts';
import { listPrograms, listRepositories } from '../../fleet/start/form-options.ts';
import { MODEL_OPERATIONS } from '../../operations/for-models.ts';
import { USER_OPERATIONS } from '../../operations/for-users.ts';
import type { Call, Topic, WebContext } from './define.ts';

/** Prompts are cut to this length, because one may be 1 MiB and the whole fleet is sent at each change. */
const MAX_PROMPT_CHARS = 2000;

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
  repositories: (ctx) => listRepositories(ctx, ctx.roots),
  programs: listPrograms,
  hosts,
} satisfies Record<string, Call>;

const fleet: Topic<undefined, FleetUpdate> = {
  run: (ctx, _, send) =>
    watchFleet(
      ctx,
      { all: true, usage: true },
      {
        onUpdate: ({ agents, problem }) =>
          send({
            agents: agents.map((agent) => ({ ...agent, prompt: agent.prompt.slice(0, MAX_PROMPT_CHARS) })),
            problem,
          }),
      },
    ),
};

export const FLEET_TOPICS = { fleet };
