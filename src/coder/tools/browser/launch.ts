import { stripVTControlCharacters } from 'node:util';
import type { Browser } from 'playwright-core';
import { MusterError, toProblem } from '../../../base/error.ts';
import { clip } from '../bounds.ts';
import type { ToolContext } from '../tool.ts';
import { loadPlaywright } from './playwright.ts';
import { findProgram, installProgram } from './program.ts';

const LAUNCH_MS = 60_000;
const MAX_LOG_CHARS = 2000;

/** The --browser-headful flag needs no test here, because the command has already copied it into the config. */
export const isHeadful = ({ runtime }: ToolContext) =>
  runtime.config.browser?.headful === true ||
  /^(1|true|yes|on)$/i.test(runtime.env.MUSTER_BROWSER_HEADFUL ?? '');

/**
 * The sandbox is on except for root, for whom Chromium refuses to start it. Playwright's default is off for everyone.
 */
export const isSandboxed = () => process.getuid?.() !== 0;

function launchFailure(program: string, error: unknown): MusterError {
  const log = stripVTControlCharacters(toProblem(error).message);
  const said = new Set([...log.matchAll(/\[pid=\d+\]\[err\] (.+)/g)].map(([, line]) => line));
  const output = [...said].join('\n') || (log.split('\n')[0] ?? '');
  const hint = /X ?server|\$DISPLAY/i.test(log)
    ? 'a headful browser needs a display; the user can turn headful off'
    : /sandboxing failed|no usable sandbox/i.test(log)
      ? "Chromium's sandbox can't start here; the user can install their system's Chromium with its sandbox"
      : 'the user can set browser.path to a working Chromium or Chrome';
  return new MusterError('failed', `${program} did not start.`, {
    output: clip(output, MAX_LOG_CHARS),
    hint,
  });
}

/** Chromium is driven through a pipe and ends when that closes, so it can't outlive even a killed muster. */
export async function launch(context: ToolContext): Promise<Browser> {
  const program = (await findProgram(context)) ?? (await installProgram(context));
  return loadPlaywright(context)
    .chromium.launch({
      executablePath: program,
      env: context.env,
      headless: !isHeadful(context),
      chromiumSandbox: isSandboxed(),
      args: ['--disable-quic'],
      timeout: LAUNCH_MS,
      // The front end decides what a signal means, so Playwright must not close the browser on one.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    })
    .catch((error) => Promise.reject(launchFailure(program, error)));
}
