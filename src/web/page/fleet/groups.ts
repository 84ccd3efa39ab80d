/** How agents are arranged and named in the page. */
import { needsYou, statusLabel } from '../../../agents/outcome.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';

const folderName = (folder: string) => folder.split('/').findLast(Boolean) ?? folder;

/** The folder's name, or its whole path if one of `all` has that name too. */
export const repositoryName = (folder: string, all: readonly string[]) =>
  all.some((other) => other !== folder && folderName(other) === folderName(folder))
    ? folder
    : folderName(folder);

export const programName = ({ program }: { program: string }) => program.replace(/^\S*\//, '');

export const repositoriesOf = (agents: readonly AgentJson[]) =>
  [...new Set(agents.map(({ repository }) => repository))].sort();

export const batchOf = (
  agents: readonly AgentJson[],
  { repository, batch }: Pick<AgentJson, 'repository' | 'batch'>,
) => agents.filter((agent) => agent.repository === repository && agent.batch === batch);

/** The group without a `repository` holds the agents that need the user. */
type Group = { repository?: string; agents: AgentJson[] };

/**
 * Puts the agents that need the user first, longest wait on top, and groups the others by repository. The others keep
 * the order in which they were started, so that rows seldom move.
 */
export function groupAgents(agents: readonly AgentJson[]): Group[] {
  const waitedSince = ({ request }: AgentJson) =>
    request ? Date.parse(request.since) : Number.MAX_SAFE_INTEGER;
  const others = agents.filter((agent) => !needsYou(agent));
  return [
    { agents: agents.filter(needsYou).sort((a, b) => waitedSince(a) - waitedSince(b)) },
    ...repositoriesOf(others).map((repository) => ({
      repository,
      agents: others.filter((agent) => agent.repository === repository),
    })),
  ].filter((group) => group.agents.length > 0);
}

export function matches(agent: AgentJson, filter: string): boolean {
  const { name, status, outcome, prompt, repository, host } = agent;
  const states = [status, outcome, statusLabel(agent), needsYou(agent) ? 'needs you' : ''];
  const text = [name, programName(agent), ...states, prompt, folderName(repository), host]
    .join('\n')
    .toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
