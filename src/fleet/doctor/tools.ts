import { findExecutable, type Program, resolveProgram } from '../../agents/program.ts';
import { BUILTIN } from '../../agents/programs/builtin.ts';
import { readVersion, TESTED_VERSIONS } from '../../agents/versions.ts';
import { toProblem } from '../../base/error.ts';
import { run } from '../../base/run.ts';
import type { Context } from '../context.ts';
import { readSafeConfig } from '../project.ts';
import { checkModel, defaultAgents } from '../start/default-program.ts';
import type { Finding } from './finding.ts';

const TOOLS = [
  { name: 'git', flag: '--version', least: [2, 38] },
  { name: 'tmux', flag: '-V', least: [3, 2] },
] as const;

async function checkTool(ctx: Context, { name, flag, least }: (typeof TOOLS)[number]): Promise<Finding> {
  const hint = `install ${name} ${least.join('.')} or later`;
  try {
    const version = (await run({ ...ctx, cwd: '/' }, name, [flag])).stdout.trim();
    const [, major, minor] = (/(\d+)\.(\d+)/.exec(version) ?? []).map(Number);
    if (major === undefined || minor === undefined)
      return { level: 'note', subject: name, message: `can't tell the version of "${version}"`, hint };
    const isEnough = major > least[0] || (major === least[0] && minor >= least[1]);
    return isEnough
      ? { level: 'ok', subject: name, message: version }
      : { level: 'problem', subject: name, message: `${version} is too old`, hint };
  } catch (error) {
    return { level: 'problem', subject: name, message: toProblem(error).message, hint };
  }
}

export const checkTools = (ctx: Context) => Promise.all(TOOLS.map((tool) => checkTool(ctx, tool)));

/** Another version is only a note, because it may well work. */
async function checkVersion(ctx: Context, { name: subject, stored, env }: Program): Promise<Finding> {
  const [file] = stored.command;
  const tested = TESTED_VERSIONS.get(stored.adapter ?? '');
  if (!tested) return { level: 'ok', subject, message: file };
  const version = await readVersion({ cwd: '/', env: { ...ctx.env, ...env } }, stored);
  if (version === tested)
    return { level: 'ok', subject, message: `${file} is version ${version}, as tested` };
  const found = version ? `is version ${version}` : "doesn't tell its version";
  return {
    level: 'note',
    subject,
    message: `${file} ${found}, and muster was tested with ${tested}`,
    hint: `if its status stays unknown or it won't start, install ${stored.adapter} ${tested}, or upgrade muster`,
  };
}

/** Checks the config, and the programs that it names or implies or that are installed. A program that is not trusted is skipped. */
export async function checkPrograms(ctx: Context, checkout: string | undefined): Promise<Finding[]> {
  const config = await readSafeConfig(ctx, checkout).catch(toProblem);
  if ('kind' in config)
    return [{ level: 'problem', subject: 'config', message: config.message, hint: config.hint }];
  const lookup = {
    env: ctx.env,
    self: ctx.self,
    cwd: checkout ?? ctx.cwd,
    checkout: checkout ?? ctx.cwd,
    configured: config.agents,
  };
  const names = new Set([
    ...defaultAgents(ctx, config).map(({ program }) => program),
    ...Object.keys(config.agents),
    ...[...TESTED_VERSIONS.keys()].filter((name) => findExecutable(ctx, name)),
  ]);
  names.delete('random');
  return Promise.all(
    [...names].map(async (name): Promise<Finding> => {
      try {
        const program = resolveProgram(name, lookup);
        await checkModel(ctx, config, program, name === BUILTIN);
        if (program.stored.adapter !== BUILTIN) return await checkVersion(ctx, program);
        return { level: 'ok', subject: name, message: 'has a model to use' };
      } catch (error) {
        // This is only a note, because --agents can name another program.
        const { message, hint } = toProblem(error);
        return { level: 'note', subject: name, message, hint };
      }
    }),
  );
}
