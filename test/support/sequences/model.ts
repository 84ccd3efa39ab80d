/**
 * The model of where each piece of work must be, and the check of a sandbox against it.
 *
 * `model.agents` has, for each agent, the files that it wrote (`work`, and `ignored` for those that git ignores),
 * how its program stands (`isRunning`, `hasSession`, `hasFinished`), the git command that it is in the middle of
 * (`operation`), and once it has been removed, its git status at that moment (`snapshot`).
 */
import { expect } from 'vitest';
import { readAgentStatuses } from '../../../src/fleet/status/read-status.ts';
import { readAgents } from '../../../src/state/store.ts';

export const living = (model) => model.agents.filter((agent) => !agent.snapshot);
export const tipOf = ({ repo }) => repo.git('rev-parse', 'main');

export const onDisk = (checkout) => (file) => (checkout.has(file) ? checkout.read(file) : null);

/** Reads each of the files that `files` has as a key. */
export const readEach = (files, read) =>
  Object.fromEntries(Object.keys(files).map((file) => [file, read(file)]));

/** Writes a file and notes it in `record`. Every text is new, so an older version can't pass for the latest. */
export function write(model, agent, file, record = agent.work) {
  record[file] = `text ${++model.texts}\n`;
  agent.write({ [file]: record[file] });
}

export function emptyModel(box) {
  return { agents: [], undoable: [], retracted: [], texts: 0, tip: tipOf(box) };
}

export async function expectModel(box, model) {
  const agents = living(model);
  const records = readAgents(box.paths);
  const sorted = (items, field) => items.map((item) => item[field]).sort();
  expect(sorted(records, 'name')).toEqual(sorted(agents, 'name'));
  const inTmux = agents.filter((agent) => agent.hasSession);
  expect(box.sessions().sort()).toEqual(sorted(inTmux, 'session'));

  const finished = (await readAgentStatuses(box.context(), records)).filter(
    (seen) => seen.outcome === 'finished',
  );
  const expected = agents.filter((agent) => agent.hasFinished);
  expect(finished.map(({ agent }) => agent.name).sort()).toEqual(sorted(expected, 'name'));

  for (const agent of agents) {
    expect(readEach(agent.ignored, onDisk(agent))).toEqual(agent.ignored);
    // During an operation its edits are in git's autostash. They are checked when it aborts.
    if (!agent.operation) expect(readEach(agent.work, onDisk(agent))).toEqual(agent.work);
  }
  expect(model.retracted.filter(box.repo.has)).toEqual([]);
  expect([tipOf(box), box.repo.git('status', '-s'), box.repo.read('README.md')]).toEqual([
    model.tip,
    ' M README.md',
    'mine\n',
  ]);
}
