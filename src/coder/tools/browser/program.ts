/** Finds the Chromium to run: the one in `browser.path`, one on this machine, or one that muster installs. */
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import which from 'which';
import { MusterError } from '../../../base/error.ts';
import { makePrivateDir } from '../../../base/files.ts';
import { lastLines } from '../../../base/text/words.ts';
import type { ToolContext } from '../tool.ts';
import { playwrightFolder } from './playwright.ts';

const USUAL_PROGRAMS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];
const INSTALL_MINUTES = 15;

const folderOf = ({ runtime }: ToolContext) => path.join(runtime.paths.data, 'browsers');

/** Relative entries of PATH are skipped, because they could run a program from the repository. */
function onPath({ env }: ToolContext, name: string): string | undefined {
  const folders = (env.PATH ?? '').split(path.delimiter).filter(path.isAbsolute);
  return which.sync(name, { path: folders.join(path.delimiter) || '/', nothrow: true }) ?? undefined;
}

/**
 * Runs Playwright in a process of its own. It reads its browser folder from the environment as it loads, and its
 * installer prints to stdout.
 */
function runNode(context: ToolContext, args: string[]) {
  return execa(process.execPath, args, {
    cwd: playwrightFolder(context),
    env: { ...context.env, PLAYWRIGHT_BROWSERS_PATH: folderOf(context) },
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
    cancelSignal: context.signal,
    timeout: INSTALL_MINUTES * 60_000,
  });
}

async function findInstalled(context: ToolContext): Promise<string | undefined> {
  const folder = folderOf(context);
  if (!fs.existsSync(folder)) return undefined;
  const script = "require('./index.js').chromium.executablePath()";
  const { stdout: file } = await runNode(context, ['--print', script]);
  const [revision = ''] = path.relative(folder, file).split(path.sep);
  const isWhole = fs.existsSync(path.join(folder, revision, 'INSTALLATION_COMPLETE'));
  return isWhole && fs.existsSync(file) ? file : undefined;
}

export async function findProgram(context: ToolContext): Promise<string | undefined> {
  const { config, paths } = context.runtime;
  const chosen = config.browser?.path?.replace(/^~(?=\/)/, () => paths.home);
  if (chosen === undefined)
    return USUAL_PROGRAMS.map((name) => onPath(context, name)).find(Boolean) ?? findInstalled(context);
  const found = onPath(context, chosen);
  if (found) return found;
  throw new MusterError('usage', `browser.path is ${chosen}, which is not a program that can be run.`, {
    hint: `the user can correct it in ${paths.userConfig}`,
  });
}

export async function installProgram(context: ToolContext): Promise<string> {
  const { runtime, signal } = context;
  signal.throwIfAborted();
  makePrivateDir(folderOf(context));
  context.notice(`No Chromium or Chrome was found. Installing Chromium in ${folderOf(context)} ...`);
  const { all, timedOut } = await runNode(context, ['cli.js', 'install', '--no-shell', 'chromium']);
  const installed = await findInstalled(context);
  signal.throwIfAborted();
  if (installed) {
    context.notice('Chromium is installed.');
    return installed;
  }
  const withoutStacks = stripVTControlCharacters(all).replace(/^\s+at .*\n?/gm, '');
  throw new MusterError(
    'failed',
    `Chromium could not be installed${timedOut ? ` within ${INSTALL_MINUTES} minutes` : ''}.`,
    {
      output: lastLines(withoutStacks, 8),
      hint: `the user can install Chromium or Chrome, or set browser.path in ${runtime.paths.userConfig}`,
    },
  );
}
