import path from 'node:path';
import { setupMarker } from '../../agents/job.ts';
import { lstatIfExists } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { findIgnoredSources } from '../../worktree/content/ignored-sources.ts';
import { describeUnwanted } from '../../worktree/content/unwanted.ts';
import { findStrandedSubmodules } from '../../worktree/stranded-submodules.ts';
import type { Survey } from '../../worktree/survey.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import type { Work } from '../work/read-work.ts';
import { includeFlags } from './refuse-content.ts';

async function warnOfLeftOut(
  ctx: Context,
  { id, name }: Agent,
  worktree: Worktree,
  survey: Survey,
): Promise<void> {
  const warn = (what: string, files: string[]) => {
    if (files.length > 0)
      ctx.warn(`Left out of ${name}'s work${what}. To take that in, add ${includeFlags(files)}.`);
  };
  const fromSetup = survey.fromSetup.map((edit) => edit.path);
  const setUpAt = lstatIfExists(setupMarker(ctx.paths.agent(id)))?.mtimeMs ?? 0;
  const ignored = await findIgnoredSources(worktree, setUpAt);
  warn(
    `: ${describeUnwanted(survey.leftOut)}`,
    survey.leftOut.map((item) => item.path),
  );
  warn(`, because setup wrote it: ${listed(fromSetup, 5)}`, fromSetup);
  warn(`, because git ignores it: ${listed(ignored, 10)}`, ignored);
}

/** Warns of the files that would stay behind in the worktree if the work were landed or pushed. */
async function warnOfLeftBehindHere(ctx: Context, agent: Agent, { files, base, tree }: Work): Promise<void> {
  if (!files) return;
  const { name } = agent;
  const { worktree, survey } = files;
  await warnOfLeftOut(ctx, agent, worktree, survey);
  const absent = (worktree.included ?? []).filter((entry) => !lstatIfExists(path.join(worktree.cwd, entry)));
  if (absent.length > 0)
    ctx.warn(
      `--include names ${listed(absent)}, which is not in ${name}'s worktree. Paths start at the top of the repository.`,
    );
  if (survey.nested.length > 0)
    ctx.warn(`A nested repository can't be landed, and stays in the worktree: ${listed(survey.nested)}.`);
  for (const folder of await findStrandedSubmodules(worktree, base, tree))
    ctx.warn(
      `The submodule ${folder} is set to a commit that only ${name}'s worktree has. Push it from there.`,
    );
}

declare module '../context.ts' {
  interface Hosts {
    warnOfLeftBehind: typeof warnOfLeftBehindHere;
  }
}

export const warnOfLeftBehind = perMachine(warnOfLeftBehindHere, (hosts) => hosts.warnOfLeftBehind);
