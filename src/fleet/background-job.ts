import { OWNER_VARIABLE, TERMINAL_VARIABLE } from '../agents/owned-processes.ts';
import { BACKGROUND_WORD } from '../base/self.ts';
import type { Context } from './context.ts';

/** The command that runs one of the jobs in commands/background.ts, and the folder and environment for it. */
export function backgroundCommand(ctx: Context, job: string[]) {
  const [file, ...first] = ctx.self;
  // These variables mark an agent's processes. Without them, a job that an agent started is not ended with
  // that agent.
  const place = {
    cwd: '/',
    env: { ...ctx.env, [OWNER_VARIABLE]: undefined, [TERMINAL_VARIABLE]: undefined },
  };
  return { place, file, args: [...first, BACKGROUND_WORD, ...job] };
}
