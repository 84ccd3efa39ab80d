import { expect } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { sandbox } from './sandbox.ts';

export function forgetReflogs(repo) {
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('prune');
}

/**
 * A repository whose history the test rewrites under its agents. Every commit has the same author and author date,
 * as commits that are made within one second do, so that no result depends on how fast the test runs.
 */
export function scene(options = {}) {
  const box = sandbox({ ...options, env: { GIT_AUTHOR_DATE: '2020-01-01T00:00:00Z', ...options.env } });
  const land = (name, input = {}) => checkpoint(box.context(), { name, ...input });
  return {
    box,
    repo: box.repo,
    land,
    history: (ref = 'main') => box.repo.git('log', '--patch', ref),

    /** An agent whose `work()` commits a file that is named after it. */
    async start(name, input = {}) {
      const agent = await box.start(name, input);
      return { ...agent, work: () => agent.commit({ [`${name}.txt`]: `${name}\n` }, `by ${name}`) };
    },

    /** Lands the agent's work, and expects `ls`, `diff` and the landing to agree that it is `files`. */
    async expectWork(name, files) {
      const listed = (await listAgents(box.context(), {})).find((agent) => agent.name === name);
      const diff = await diffAgent(box.context(), { name });
      expect(diff.files.map((file) => file.path)).toEqual(files);
      expect(await land(name)).toMatchObject({ files, added: listed.added, removed: listed.removed });
    },
  };
}
