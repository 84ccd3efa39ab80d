import { run } from '../../src/base/run.ts';
import { worktreeOf } from '../../src/fleet/agent/locations.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { readAgents } from '../../src/state/store.ts';
import { sandbox } from './sandbox.ts';
import { needs } from './stubs.ts';

export function privateGitScene(context, options = {}) {
  const box = sandbox({ files: { 'a.txt': 'a\n', 'b.txt': 'b\n' }, ...options });
  return { box, repo: box.repo, ...sandboxedAgents(context, box, box.context()) };
}

/** Starts and finds sandboxed agents. An agent's `sh` runs a script inside, as its program would. */
export function sandboxedAgents(context, box, ctx) {
  needs(context, 'bwrap');
  box.program('once', ':');
  const record = (name) => readAgents(ctx.paths).find((agent) => agent.name === name);

  function agentNamed(name) {
    const attempt = (script) => run(worktreeOf(ctx, record(name)), '/bin/sh', ['-ec', script]);
    async function sh(script) {
      const { code, stdout, stderr } = await attempt(script);
      if (code !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
      return stdout.trimEnd();
    }
    const { worktree_path, branch_name: branch, id } = record(name);
    return { ...box.at(worktree_path), id, branch, attempt, sh };
  }

  async function start(name, input = {}) {
    await box.start(name, { agents: 'once', sandbox: true, ...input }, ctx);
    await waitForAgents(ctx, { names: [name] });
    return agentNamed(name);
  }

  const row = async (name) => (await listAgents(ctx, {})).find((agent) => agent.name === name);
  return { ctx, start, agentNamed, row };
}
