/** A small shell project with a bug, and batches of finished attempts at it. */
import fs from 'node:fs';
import path from 'node:path';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { startAgents } from '../../src/fleet/start/start.ts';
import { sandbox } from './sandbox.ts';

/** Orders of 50 or more should ship free. `rule` is the line that decides. */
export const shipping = (rule, more = '') => `shipping() {\n  ${rule}\n  echo 5\n}\n${more}`;

export const BUGGY = '[ "$1" -gt 60 ] && echo 0 && return';
export const FIXED = '[ "$1" -ge 50 ] && echo 0 && return';
export const HALF_FIXED = '[ "$1" -gt 50 ] && echo 0 && return';

export const expectShipping = (total, cost) =>
  `. ./shop.sh\n[ "$(shipping ${total})" = ${cost} ] || exit 1\n`;

export const CHECK = 'echo >> "$SANDBOX/runs"; for t in test/*.test.sh; do sh $t || exit 1; done';

export function shop({ files = {}, config = '', check = CHECK } = {}) {
  const box = sandbox({
    files: {
      'README.md': 'shop\n',
      'shop.sh': shipping(BUGGY),
      'test/small.test.sh': expectShipping(10, 5),
      ...files,
    },
    config: `check: ${JSON.stringify(check)}\n${config}`,
  });
  box.program('finisher', 'exit 0');
  /** How many lines commands have added to a file in the sandbox's root, as CHECK does to `runs`. */
  box.tally = (name) => fs.readFileSync(path.join(box.root, name), 'utf8').split('\n').length - 1;
  return box;
}

/** Starts one batch, and gives each attempt its files. They are named `name`, then `name-2` and so on. */
export async function attempt(box, works, { name = 'a', program = 'finisher' } = {}) {
  const request = { prompt: 'Ship orders of fifty free', agents: `${program}:${works.length}`, name };
  const { agents } = await startAgents(box.context(), request);
  await waitForAgents(box.context(), {});
  return agents.map((agent, index) => {
    const checkout = box.at(agent.worktree);
    checkout.write(works[index]);
    return { ...agent, ...checkout };
  });
}

/** For each attempt by name, how every set of tests fared on its code. */
export const matrixOf = (attempts) =>
  Object.fromEntries(
    attempts.map(({ name, evidence }) => [name, evidence.tests.map(({ result }) => result)]),
  );
