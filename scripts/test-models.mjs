// Runs test/real-models against pinned versions of real model servers, cut off from the network.
// Usage: npm run test:models [-- SERVER... [VITEST FLAGS]]
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';
import { fail, isolation, readArguments, run } from './isolated-suite.mjs';

/** The servers, by their names on conda-forge. */
const PINNED = {
  ollama: { version: '0.24.0', command: 'ollama' },
  'llama.cpp': { version: '9222', command: 'llama-server' },
};

const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'muster-tests');

/** Returns the folder with the server's command. Each has its own prefix, because Ollama crashes in a shared one. */
function install(server) {
  const { version, command } = PINNED[server];
  const prefix = path.join(cache, `${server}-${version}`);
  const bin = path.join(prefix, 'bin');
  if (fs.existsSync(path.join(bin, command))) return bin;
  if (!which.sync('micromamba', { nothrow: true }))
    fail(`micromamba is not on PATH, and it installs ${server}.`);
  console.error(`Installing ${server} ${version} in ${prefix}`);
  const create = ['micromamba', 'create', '--quiet', '--yes', '--channel', 'conda-forge'];
  run([...create, '--prefix', prefix, `${server}=${version}=cpu*`]);
  return bin;
}

const { wanted, flags } = readArguments(Object.keys(PINNED));
const isolated = isolation();
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/real-models/vitest.config.ts'];
const files = wanted.map((server) => `test/real-models/${server}`);
run([...isolated, process.execPath, ...vitest, ...files, ...flags], {
  ...process.env,
  PATH: [...wanted.map(install), process.env.PATH].join(path.delimiter),
});
