import os from 'node:os';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { startModel } from './model.ts';

export function checkIsolated() {
  const addresses = Object.values(os.networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal))
    throw new Error('Real programs run only without a network. Use: npm run test:agents');
}

/**
 * A sandbox with a scripted model, as `box.model`. `env` is a function from the model's URL to the variables
 * that point a program at it. Write any config of the program's with writeFiles(box.home, ...).
 */
export async function realSandbox({ dialect, env = (_url) => ({}), ...options }) {
  checkIsolated();
  const model = await startModel(dialect);
  onTestFinished(() => model.close());
  const box = sandbox({ ...options, env: env(model.url) });

  // These hooks run last to first, and all before onTestFailed, by when tmux is gone.
  let screens = [];
  const capture = (session) => box.tmux('capture-pane', '-p', '-t', `=${session}:agent`);
  onTestFinished(() => {
    screens = box.sessions().map((session) => `--- ${session}\n${capture(session)}`);
  });
  onTestFailed(() => console.error(screens.join('\n')));

  /** Like `box.muster`, but throws unless the command succeeds. */
  const must = (...args) => box.muster(args, { reject: true });

  /** Starts an agent through the built command. `args` are the rest of `command`'s. */
  async function launch(name, args, input = undefined, command = 'prompt') {
    const [started] = await box.json([command, '--name', name, ...args], { input });
    const view = async () => (await box.json(['ls'])).find((agent) => agent.name === name);
    return {
      ...started,
      ...box.at(started.worktree),
      /** Its `ls --json` fields, now. */
      view,
      screen: () => capture(started.session),
      /** Presses keys as an attached user would, by tmux's names for them. */
      press: (...keys) => box.tmux('send-keys', '-t', `=${started.session}:agent`, ...keys),
      /** Waits until its `ls --json` fields match, and returns them. A string is a status. */
      async until(wanted) {
        let seen: unknown;
        const look = async () => (seen = await view());
        await expect.poll(look).toMatchObject(typeof wanted === 'string' ? { status: wanted } : wanted);
        return seen;
      },
    };
  }

  return Object.assign(box, { model, must, launch });
}
