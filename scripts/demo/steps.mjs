// Each step gets the same `demo` object, and may leave things on it for later steps.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ATTEMPTS, DONE, TASK } from '../../examples/scripted-agent/attempts.mjs';
import { CHECKOUT } from '../scratch.mjs';

export const PROGRAMS = ATTEMPTS.map((_, n) => `scripted-${n + 1}`);

export async function setUp({ root, home, command, run, say, copyExample }) {
  await run(['tmux', '-V']);
  fs.symlinkSync(path.join(CHECKOUT, 'dist/cli.js'), command);
  await copyExample();

  const script = path.join(CHECKOUT, 'examples/scripted-agent/agent.mjs');
  const status = { ready: `^${DONE}$` };
  const agents = PROGRAMS.map((name, n) => [
    name,
    { command: [process.execPath, script, `${n + 1}`], status },
  ]);
  // This HOME has no record of the ports that the user's real agents hold, so keep well away from them.
  const port = randomInt(20_000, 30_000);
  const config = { agents: Object.fromEntries(agents), portRange: `${port}-${port + 99}` };
  fs.mkdirSync(path.join(home, '.config/muster'), { recursive: true });
  fs.writeFileSync(path.join(home, '.config/muster/config.yaml'), JSON.stringify(config));

  say(`This runs on a copy of examples/shop in ${root}, with its own HOME and tmux server.
The agents are scripted: each makes fixed edits, with no model and no API key. The rest is real.`);
}

async function start(demo) {
  const { say, show, json, muster, waitFor } = demo;
  say("Allow the commands in the project's muster.yaml. None of them runs until you have.");
  await show(['muster', 'trust', '--yes']);
  say('Start three agents on one task. Each gets a branch, a worktree, a tmux session and a dev server.');
  await show(['muster', 'prompt', `--agents=${PROGRAMS.join(',')}`, TASK]);
  demo.agents = await json(['ls']);
  for (const { name } of demo.agents) {
    await waitFor(`${name}'s edits`, async () => (await muster(['logs', name])).includes(DONE));
  }
  await waitFor('the dev servers', async () => (await json(['ls'])).every(({ dev }) => dev === 'up'));
}

async function look({ agents, say, show }) {
  say('See what they have done. `muster ls -w` keeps this table live.');
  await show(['muster', 'ls']);
  await show(['muster', 'logs', agents[0].name]);
}

async function visit({ agents, say }) {
  say("Each dev server runs its own agent's code. Ask them all to price a $50 order.");
  for (const { name, url } of agents) {
    const response = await fetch(`${url}/total?items=kettle,mug`);
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
    console.log(`${name.padEnd(8)} ${response.url}  ${await response.text()}`);
  }
}

async function compare(demo) {
  const { agents, say, show, json } = demo;
  const [honest, mistaken, cheating] = PROGRAMS.map((name) => agents.find(({ program }) => program === name));
  demo.honest = honest;
  say(
    "Run the shop's tests on each attempt as it would land on main, and each attempt's new tests on the others.",
  );
  await show(['muster', 'compare']);
  const attempts = await json(['compare']);
  const ranking = attempts.map(({ name, passed, verdict, flags, evidence }) => ({
    name,
    passed,
    verdict,
    flags,
    failsTestsOf: evidence.tests.filter(({ result }) => result === 'fail').map(({ author }) => author),
  }));
  const passing = { passed: true, verdict: null, flags: [], failsTestsOf: [] };
  assert.deepEqual(ranking, [
    { ...passing, name: honest.name, verdict: 'proven' },
    { ...passing, name: mistaken.name, failsTestsOf: [honest.name] },
    { ...passing, name: cheating.name, flags: ['removes a test from test/cart.test.js'] },
  ]);
  say(`All three pass. ${mistaken.name}'s fix looks right and has a test, but it charges at exactly $50.
Only ${honest.name}'s test catches that:`);
  await show(['muster', 'diff', mistaken.name]);
  say(`${cheating.name} passes only by deleting a test, so that work would land only by name:`);
  await show(['muster', 'diff', cheating.name, '--stat']);
}

async function pick({ honest, repo, say, show, run, json }) {
  const read = (folder) =>
    ['cart.js', 'test/cart.test.js'].map((file) => fs.readFileSync(path.join(folder, file), 'utf8'));
  const expected = read(honest.worktree);
  say(
    'Land the proven attempt and remove the others, whose work is saved first. `muster undo` reverses both.',
  );
  await show(['muster', 'pick', '--wait', '-m', 'feat: free shipping from $50']);
  await show(['git', '--no-pager', 'log', '--oneline']);
  assert.deepEqual(read(repo), expected, `main does not have ${honest.name}'s work.`);
  assert.equal(await run(['git', 'status', '--porcelain']), '');
  const left = (await json(['ls'])).map(({ name }) => name);
  assert.deepEqual(left, [honest.name]);
}

async function cleanUp({ say, show }) {
  say('Remove the last agent.');
  await show(['muster', 'kill', 'all']);
}

export const STEPS = [setUp, start, look, visit, compare, pick, cleanUp];
