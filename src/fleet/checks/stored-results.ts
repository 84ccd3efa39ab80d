/**
 * Results kept from earlier commands, to show and to rank by. muster can't know all that a check reads, so these
 * never decide whether work lands.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../../base/error.ts';
import {
  listIfExists,
  lstatIfExists,
  makePrivateDir,
  parseJson,
  readIfExists,
  writeAtomic,
} from '../../base/files.ts';
import type { Check } from '../../config/checks.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { type CheckResult, resultSchema } from './result.ts';

/**
 * How many entries of a copied folder are examined for changes. That covers any folder of scripts, and the top of a
 * node_modules, which changes with each install.
 */
const MOST_STAMPED = 2000;

export const resultsDir = (ctx: Context, gitDir: string) =>
  path.join(ctx.paths.repository(gitDir), 'results');

/** Returns a value that changes when a copied path does, or one of the entries nearest its top. */
function stampOf(copy: string): unknown[] {
  const stamps = [];
  const files = [copy];
  for (const file of files) {
    const stat = ignoring(['EACCES'], () => lstatIfExists(file));
    stamps.push([file, stat?.ctimeMs, stat?.size]);
    if (!stat?.isDirectory() || files.length >= MOST_STAMPED) continue;
    const names = ignoring(['EACCES'], () => listIfExists(file)) ?? [];
    files.push(...names.slice(0, MOST_STAMPED - files.length).map((name) => path.join(file, name)));
  }
  return stamps;
}

const hashOf = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Some checks, on one tree, on one agent's machine. */
type Subject = { agent: Agent; tree: string; checks: readonly Check[] };

export function openStoredResults(ctx: Context, { git_dir, checkout, config, copied }: WorkspaceSettings) {
  const copiesStamp = hashOf(copied.map((entry) => stampOf(path.join(checkout, entry))));

  function fileFor({ agent, tree, checks }: Subject): string {
    const key = hashOf([
      tree,
      JSON.stringify([checks, config.setup]),
      agent.host ?? copiesStamp,
      ...(agent.sandbox ? [agent.sandbox] : []),
    ]);
    return path.join(resultsDir(ctx, git_dir), `${key}.json`);
  }

  return {
    /** Differs whenever something other than the tree does that a result of these checks depends on. */
    versionOf: (checks: readonly Check[]) => hashOf([checks, config.setup, copiesStamp]),
    recall(subject: Subject): CheckResult[] | undefined {
      const results = parseJson(z.array(resultSchema), readIfExists(fileFor(subject)));
      return results?.map((result) => ({ ...result, cached: true }));
    },
    keep(subject: Subject, results: CheckResult[]): void {
      // Storing a result is optional, so a full disk must not fail the check.
      ignoring(['ENOSPC', 'EDQUOT'], () => {
        makePrivateDir(resultsDir(ctx, git_dir));
        writeAtomic(fileFor(subject), JSON.stringify(results));
      });
    },
    forget(subject: Subject): void {
      fs.rmSync(fileFor(subject), { force: true });
    },
  };
}
