/**
 * `npm run bench [-- NAME...]` prints the table in docs/performance.md. Linux only: it reads /proc.
 * `npm run bench -- ranking FILE` prints the one in docs/picking.md.
 */
import os from 'node:os';
import path from 'node:path';
import { backlog } from './backlog.mjs';
import { typing } from './chat.mjs';
import { compare } from './compare.mjs';
import { bulky, growth } from './growth.mjs';
import { pods } from './hosts.mjs';
import { kill, prompt, sandbox, startup, warm } from './lifecycle.mjs';
import { handEdit, ls, memory, status } from './listing.mjs';
import { scoreRanking } from './ranking.mjs';
import { checkpointAll, longPrompts } from './scale.mjs';
import { ROUNDS } from './timing.mjs';
import { conflicts, idle, latency } from './watching.mjs';

const BENCHES = {
  startup,
  prompt,
  sandbox,
  warm,
  ls,
  status,
  idle,
  latency,
  handEdit,
  kill,
  conflicts,
  compare,
  growth,
  bulky,
  longPrompts,
  checkpointAll,
  backlog,
  typing,
  pods,
  memory,
};

if (process.argv[2] === 'ranking') {
  try {
    if (process.argv.length !== 4)
      throw new Error('give one file of attempts: npm run bench -- ranking FILE');
    // npm runs a script in the package's folder, and says where it was called from.
    await scoreRanking(path.resolve(process.env.INIT_CWD ?? '.', process.argv[3]));
    process.exit(0);
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exit(2);
  }
}

// The memory benchmark takes half an hour, so it runs only when it is named.
const names =
  process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES).filter((name) => name !== 'memory');
const unknown = names.find((name) => !Object.hasOwn(BENCHES, name));
if (unknown) {
  console.error(`error: there is no benchmark ${unknown}. They are: ${Object.keys(BENCHES).join(', ')}`);
  process.exit(2);
}

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}`;
console.log(`${machine}; load ${os.loadavg()[0].toFixed(1)}; median of ${ROUNDS}, with the range\n`);
console.log('| Work | muster | Baseline | Result | Target |\n| --- | --- | --- | --- | --- |');
for (const name of names) {
  for (const { work, muster, baseline = '', result, target = '', isMet = true } of await BENCHES[name]()) {
    console.log(
      `| ${[work, muster, baseline, result, isMet ? target : `${target}: **missed**`].join(' | ')} |`,
    );
  }
}
