import { expect, test } from 'vitest';
import { renderAgents } from '../../src/ui/agent-table.ts';
import { renderCockpit } from '../../src/ui/cockpit/view.ts';
import { renderLastMessage } from '../../src/ui/last-message.ts';
import { PLAIN } from '../../src/ui/terminal.ts';

const agent = (name, batch, repository = '/shop') => ({
  id: name,
  name,
  batch,
  repository,
  program: 'claude',
  status: 'ready',
  outcome: 'finished',
  added: 120,
  removed: 14,
  url: 'http://localhost:3000',
  dev: 'up',
  detail: null,
  reachable: true,
  prompt: 'Fix the total of the cart',
  lastMessage: `${name} could not reproduce this.`,
});
const table = (agents, width) => renderAgents(agents, { colours: PLAIN, width });
const twoBatches = [agent('sarah', 'b1'), agent('john', 'b12')];

test('several batches get a column that fits 80 columns', () => {
  expect(table(twoBatches, 80)).toEqual([
    'AGENT  MODEL   STATUS  DIFF      ADDR                   BATCH  PROMPT',
    'sarah  claude  ready   +120/-14  http://localhost:3000  b1     Fix the total of…',
    'john   claude  ready   +120/-14  http://localhost:3000  b12    Fix the total of…',
  ]);
  expect(table([agent('a', 'b1'), agent('b', 'b1'), agent('c', 'b2', '/blog')], 80)[0]).not.toContain(
    'BATCH',
  );
});

test("a piped table keeps Uzi's columns, and notes the batch before the prompt", () => {
  const [heading, row] = table(twoBatches, undefined);
  expect(heading.split(/ +/)).toEqual(['AGENT', 'MODEL', 'STATUS', 'DIFF', 'ADDR', 'PROMPT']);
  expect(row).toMatch(/:3000 +\[batch b1\] Fix the total of the cart$/);
});

test('the cockpit shows the last message, and the batch even if the other one is scrolled out of sight', () => {
  const cockpit = { agents: twoBatches, selectedId: 'john', showing: 'screen', scroll: 0 };
  const draw = (height) => renderCockpit(cockpit, { colours: PLAIN, preview: [] }, { width: 80, height });
  expect(draw(24)).toContain('said: john could not reproduce this.');
  expect(draw(3)[0]).toContain('BATCH');
});

test('a long message is shown by its start and its end', () => {
  expect(renderLastMessage(`Fixed it.\n\n${'More words. '.repeat(9)}Not tested.`, 'said: ', 26)).toEqual([
    'said: Fixed it. More word…',
    '      … words. Not tested.',
  ]);
  expect(renderLastMessage('One two three four five six', '> ', 22)).toEqual([
    '> One two three four',
    '  five six',
  ]);
});

test('how an agent stands to its base fits 80 columns, and leaves the DIFF of a pipe alone', () => {
  const agents = [
    { ...agent('sarah', 'b1'), behind: 12, conflicts: ['main'] },
    { ...agent('john', 'b1'), behind: 1, unfinished: 'rebase' },
    { ...agent('emily', 'b1'), behind: 1, landed: true, added: 0, removed: 0 },
  ];
  expect(table(agents, 80).slice(1)).toEqual([
    'sarah  claude  ready   +120/-14 ↓12 !      http://localhost:3000  [conflicts wi…',
    'john   claude  ready   +120/-14 in rebase  http://localhost:3000  Fix the total…',
    'emily  claude  ready   landed              http://localhost:3000  Fix the total…',
  ]);
  expect(table(agents).slice(1)).toEqual([
    expect.stringMatching(/\+120\/-14 ! {2}http\S+ {2}\[12 behind\] \[conflicts/),
    expect.stringMatching(/\+120\/-14 +http\S+ {2}\[in rebase\] Fix/),
    expect.stringMatching(/\+0\/-0 +http\S+ {2}\[landed\] Fix/),
  ]);
});

const ERROR =
  'API Error: 400 Your credit balance is too low to access the API. Please go to Plans to upgrade.';
const failing = (name) => ({ ...agent(name, 'b1'), outcome: 'failed', failed: true, detail: ERROR });

test('an error has lines of its own in a terminal, and stays in its row in a pipe', () => {
  const busy = { ...agent('john', 'b1'), status: 'starting', added: null, detail: 'running setup' };
  expect(table([failing('sarah'), busy], 80).slice(1)).toEqual([
    expect.stringMatching(/^sarah .* Fix the total of the /),
    '  ↳ API Error: 400 Your credit balance is too low to access the API. Please go',
    '    to Plans to upgrade.',
    expect.stringMatching(/^john .* \[running setup]/),
  ]);
  expect(table([failing('sarah')]).slice(1)).toEqual([expect.stringContaining(`[${ERROR}] Fix`)]);
});

test('however many rows have errors, the cockpit shows the selected one with its error, and counts the hidden', () => {
  const agents = Array.from({ length: 12 }, (_, n) => (n % 3 ? failing(`a${n}`) : agent(`a${n}`, 'b1')));
  for (const { id, failed } of agents) {
    const cockpit = { agents, selectedId: id, showing: 'screen', scroll: 0 };
    const text = renderCockpit(cockpit, { colours: PLAIN, preview: [] }, { width: 80, height: 24 }).join(
      '\n',
    );
    expect(text).toMatch(new RegExp(`\n› ${id} .*${failed ? '\n +↳ API' : ''}`));
    expect(text).toContain(`  ${12 - text.match(/ claude /g).length} more\n── ${id}: screen`);
  }
});
