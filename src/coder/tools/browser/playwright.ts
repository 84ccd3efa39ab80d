import { createRequire } from 'node:module';
import path from 'node:path';
import { runningBuild, unpack } from '../../../base/build.ts';
import type { ToolContext } from '../tool.ts';

/** playwright-core finds its files by path, so it can't be bundled. It is unpacked into the data folder instead. */
export function playwrightFolder({ runtime }: ToolContext): string {
  const build = runningBuild();
  const { version } = JSON.parse(build.read('playwright-core/package.json').toString());
  return unpack(path.join(runtime.paths.data, 'playwright', version), () => build.folder('playwright-core'));
}

type Playwright = typeof import('playwright-core');

let loaded: Playwright | undefined;

export function loadPlaywright(context: ToolContext): Playwright {
  const folder = playwrightFolder(context);
  loaded ??= createRequire(folder)(folder) as Playwright;
  return loaded;
}
