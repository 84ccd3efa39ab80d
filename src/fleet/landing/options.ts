/** The inputs that `checkpoint` and `pick` share, and what the steps of a landing are told. */
import * as z from 'zod';
import { type Checker, checkInput } from '../checks/run-checks.ts';
import type { Journal } from '../journal/journal.ts';
import type { PlanOptions } from './plan.ts';
import { includeInput } from './refuse-content.ts';

export const landingOptions = {
  ...checkInput,
  into: z.string().optional(),
  /** Without it, the config decides. */
  squash: z.boolean().optional(),
  include: includeInput,
  retry: z.int().min(0).default(0),
  /** The time limit for each wait for an agent. */
  timeoutMs: z.number().min(0).optional(),
};

/** Whether work lands as one commit, given what the caller `asked` for. */
export const squashes = (asked: boolean | undefined, { trialSettings }: Checker) =>
  asked ?? trialSettings.config.squash ?? false;

export type LandOptions = PlanOptions & {
  message?: string | undefined;
  dryRun: boolean;
  journal: Journal;
  checker: Checker;
  /** A person approved `pinned`, so not even a commit hook may add to it. */
  isApproved?: boolean | undefined;
  /** muster chose the agent, so the agent must have finished, and its work must have no flag. */
  isUnnamed?: boolean | undefined;
};
