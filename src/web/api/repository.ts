/** The topics about one repository: its branch, its history, and the settings that wait for the user's trust. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { followRepository } from '../../fleet/basis/follow-repository.ts';
import { parseInput } from '../../fleet/input.ts';
import { openProject } from '../../fleet/project.ts';
import { trustProject } from '../../fleet/setup/trust.ts';
import { questionAbout } from '../../fleet/trust/changes.ts';
import { viewTrustState } from '../../fleet/trust/gate.ts';
import { configSources } from '../../fleet/trust/sources.ts';
import { type HistoryView, listHistory } from '../../fleet/undo/list-history.ts';
import { currentBranch } from '../../git/refs.ts';
import type { TrustQuestion } from '../../state/trust.ts';
import { renderSettings } from '../../ui/trust.ts';
import type { Call, Topic, WebContext } from './define.ts';

/** `config` is the file that `--config` named, if it is not the checkout's own. `lines` are as a terminal shows them. */
export type Untrusted = { config: string | undefined; question: TrustQuestion; lines: string[] };

/** Gives the branch that work would land on, or null for a detached HEAD. */
const branch: Topic<undefined, string | null> = {
  async run(ctx, _, send) {
    const { checkout } = await openProject(ctx);
    await followRepository(ctx, { inputs: ['target'] }, async () =>
      send((await currentBranch({ env: ctx.env, cwd: checkout })) ?? null),
    );
  },
};

const history: Topic<undefined, HistoryView[]> = {
  run: (ctx, _, send) =>
    followRepository(ctx, { inputs: ['history'] }, async () => send(await listHistory(ctx))),
};

async function findUntrusted(ctx: WebContext): Promise<Untrusted[]> {
  const { checkout, agents } = await openProject(ctx);
  const found = new Map<string, Untrusted>();
  for (const source of configSources(checkout, agents)) {
    // A file that can't be read has nothing to trust. Whatever needs it says what is wrong.
    const state = await viewTrustState(ctx, source).catch(() => undefined);
    if (!state?.untrusted.length || found.has(state.path)) continue;
    const question = questionAbout(state);
    found.set(state.path, { config: source.file, question, lines: renderSettings(question.settings) });
  }
  return [...found.values()];
}

const untrusted: Topic<undefined, Untrusted[]> = {
  run: (ctx, _, send) =>
    followRepository(ctx, { inputs: ['settings'] }, async () => send(await findUntrusted(ctx))),
};

const trustInput = z.object({ config: z.string().optional(), question: z.unknown() });

/** Answers yes to the question that the page showed, and only if that is still the question. */
function trust(ctx: WebContext, input: z.input<typeof trustInput>) {
  const { config, question } = parseInput(trustInput, input);
  async function askTrust(present: TrustQuestion): Promise<boolean> {
    if (isDeepStrictEqual(present, question)) return true;
    throw new MusterError('conflict', `${present.file} has changed since its settings were shown.`, {
      outcome: 'nothing-changed',
      hint: 'read them again',
    });
  }
  return trustProject({ ...ctx, askTrust }, { config });
}

export const REPOSITORY_CALLS = { trust } satisfies Record<string, Call>;

export const REPOSITORY_TOPICS = { branch, history, untrusted };
