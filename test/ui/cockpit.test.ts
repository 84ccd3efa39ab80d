import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitScreen } from '../../src/ui/cockpit/fit-screen.ts';
import { press } from '../../src/ui/cockpit/keys.ts';
import { selected, withAgents } from '../../src/ui/cockpit/state.ts';

const agent = (id, status, request = null) => ({ id, name: id, status, request, repository: '/shop' });
const QUESTION = { id: 'r', since: '', choices: [{ label: 'Red' }, { label: 'Blue' }] };
const cockpitOf = (...agents) => withAgents({ agents: [], showing: 'screen', scroll: 0 }, agents);
const key = (name) => ({ name, sequence: name });

test('the selection and an open question stay with their agent when the order changes', () => {
  const [asking] = press(cockpitOf(agent('ann', 'running'), agent('bob', 'running')), key('k'));
  const reordered = withAgents(asking, [
    agent('ann', 'running'),
    agent('bob', 'waiting', { id: 'r', since: '' }),
  ]);
  expect([reordered.agents[0].id, selected(reordered).id]).toEqual(['bob', 'ann']);
  expect(press(reordered, key('y'))[1]).toMatchObject({ verb: 'kill', agent: { id: 'ann' } });
  expect(press(reordered, key('return'))[1]).toBeUndefined();
});

test('pasted text never acts, whatever is open', () => {
  const keys = fc.array(fc.constantFrom(...'a d k y s c q n e u v p b 1 ? return'.split(' ')));
  fc.assert(
    fc.property(fc.constantFrom('up', 's', 'c', 'k', 'n', 'p'), keys, (opener, pasted) => {
      let [cockpit] = press(cockpitOf(agent('ann', 'waiting', QUESTION)), key(opener));
      for (const name of ['paste-start', ...pasted, 'paste-end']) {
        const [next, intent] = press(cockpit, key(name));
        expect(intent).toBeUndefined();
        cockpit = next;
      }
    }),
  );
});

/** Gives the intents that these keys lead to. */
function intentsOf(start, names: string) {
  let cockpit = start;
  return names.split(' ').flatMap((name) => {
    const [next, intent] = press(cockpit, key(name));
    cockpit = next;
    return intent ?? [];
  });
}

test.each([
  ['2', [{ verb: 'answer', text: '2' }]],
  ['p y', [{ verb: 'pick' }]],
  ['p b', [{ verb: 'pick best' }]],
  ['p return', []],
  ['n g o return return', [{ verb: 'start', repository: '/shop', task: 'go', text: '' }]],
  ['n g o return x return', [{ verb: 'start', task: 'go', text: 'x' }]],
  ['n return', []],
  ['? a', []],
  ['? q q', [{ verb: 'quit' }]],
])('the keys %s', (names, intents) => {
  expect(intentsOf(cockpitOf(agent('ann', 'waiting', QUESTION)), names)).toMatchObject(intents);
});

test('a question that takes several choices waits for Enter, and one that a report hides is shown first', () => {
  const several = cockpitOf(agent('ann', 'waiting', { ...QUESTION, multiple: true }));
  expect(intentsOf(several, '1 2 return')).toMatchObject([{ verb: 'answer', text: '1 2' }]);
  const hidden = { ...cockpitOf(agent('ann', 'waiting', QUESTION)), report: { title: 'compare' } };
  expect(['1', 'a', 'a a'].map((names) => intentsOf(hidden, names).length)).toEqual([0, 0, 1]);
});

test("a tall pane's conversation and input box come together, and wide text is wrapped", () => {
  const rule = '─'.repeat(40);
  const screen = [
    '',
    '● All done, at long last.',
    ...Array(40).fill(''),
    `${' '.repeat(30)}a notice`,
    rule,
    '❯',
  ];
  expect(fitScreen(screen, 20)).toEqual(['● All done, at long ', 'last.', '', '  a notice', rule, '❯']);
});
