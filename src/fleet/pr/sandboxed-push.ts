/** A push needs the user's credentials, and its hook runs the agent's code. For a sandbox, the two are done apart. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { removeAll, uniqueId } from '../../base/files.ts';
import { type Ran, run } from '../../base/run.ts';
import { whereGitRuns, withoutHooks } from '../../git/confined.ts';
import { git, tryGit } from '../../git/git.ts';
import { branchRef, resolveCommit } from '../../git/refs.ts';
import { pushBranch, withoutCredentials } from '../../git/remotes.ts';
import { readSetting } from '../../git/repository.ts';
import { hookSettings } from '../../worktree/hooks.ts';
import { handoverDir, type Worktree } from '../../worktree/worktree.ts';

/** `to` is a remote's name or an address. */
type Push = { to: string; url: string; commit: string; branch: string };

/** git's exit code for an option that it doesn't know. */
const USAGE_ERROR = 129;

/** Runs the hook with the arguments and the input that `git push` would give it. */
async function runPrePush(
  repository: Place,
  worktree: Worktree,
  { to, url, commit, branch }: Push,
): Promise<Ran> {
  const pushed = await resolveCommit(repository, `refs/remotes/${to}/${branch}`);
  const input = `${commit} ${commit} ${branchRef(branch)} ${pushed ?? '0'.repeat(commit.length)}\n`;
  const args = [to, url].map(withoutCredentials);
  // Git LFS uploads from its hook, which it can't do without credentials.
  const at = { ...worktree, env: { ...worktree.env, GIT_LFS_SKIP_PUSH: '1' } };
  const config = await hookSettings(at, ['pre-push']);
  const file = path.join(handoverDir(worktree), `push-${uniqueId()}`);
  fs.writeFileSync(file, input, { flag: 'wx' });
  const ran = await tryGit(at, ['hook', 'run', `--to-stdin=${file}`, 'pre-push', '--', ...args], {
    config,
  }).finally(() => removeAll(file));
  if (ran.code !== USAGE_ERROR) return ran;
  // Before 2.40, git can't give input to a hook that it is asked to run.
  const hook = await git(at, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks/pre-push'], {
    config,
  });
  return whereGitRuns(at, { command: 'hook' }, (place) => run(place, hook, args, { input }));
}

export async function pushFromSandbox(repository: Place, worktree: Worktree, push: Push): Promise<void> {
  const { to, commit, branch } = push;
  const { code, stdout, stderr } = await runPrePush(repository, worktree, push);
  if (code !== 0) {
    throw new MusterError('failed', `The pre-push hook, which ran in the sandbox, refused ${branch}.`, {
      outcome: 'nothing-pushed',
      output: stdout + stderr,
    });
  }
  const outside = { ...repository, env: withoutHooks(repository.env) };
  const usesLfs = await readSetting(repository, 'lfs.repositoryformatversion');
  if (usesLfs) await git(outside, ['lfs', 'push', to, commit]);
  await pushBranch(outside, to, commit, branch);
}
