import { expect, test } from 'vitest';
import { createApproval } from '../../../src/chat/panels/approval.ts';
import { PLAIN } from '../../../src/ui/terminal.ts';

const [ENTER, TAB, LEFT, CTRL_R] = ['\r', '\t', '\x1b[D', '\x12'];
const request = (id, more = {}) => ({
  id,
  summary: 'ls',
  reason: '',
  categories: ['shell'],
  isAnswerable: true,
  ...more,
});

/** A step is a key, or the requests that are open and drawn from then on. */
function play(...steps) {
  const answers = [];
  const sent = [];
  let draft = '';
  const setDraft = (text) => {
    draft = text;
  };
  const onAnswer = ({ id }, answer) => answers.push(`${id} ${answer}`);
  const approval = createApproval({ isEmpty: () => draft === '', setDraft }, onAnswer, () => {});
  for (const step of steps) {
    if (Array.isArray(step)) {
      approval.update(step);
      approval.render(80, PLAIN);
      if (!step[0]?.isOutOfSight) approval.markSeen();
    } else if (!approval.press(step)) {
      if (step === ENTER) sent.push(draft);
      setDraft(step === ENTER ? '' : draft + step);
    }
  }
  return { answers, sent, draft };
}

const answersTo = (...steps) => play(...steps).answers;

const [one, two] = [request('1'), request('2')];

test.each([
  ['y', [[one], 'y', ENTER], '1 once'],
  ['a', [[one], 'a', ENTER], '1 conversation'],
  ['n', [[one], 'n', ENTER], '1 deny'],
  ['Tab', [[one], TAB, TAB, ENTER], '1 conversation'],
  ['Left', [[one], LEFT, ENTER], '1 deny'],
  ['Ctrl+R over a draft', ['x', [one], CTRL_R, ENTER], '1 once'],
  ['y, though another request has come first in the list', [[two], 'y', [one, two], ENTER], '2 once'],
  [
    'y, behind a dialog that takes more',
    [[request('1', { isAnswerable: false }), two], 'y', ENTER],
    '2 once',
  ],
])('%s and Enter answers', (_, steps, answer) => {
  expect(answersTo(...steps)).toEqual([answer]);
});

test.each([
  [
    'a choice for a request that is scrolled out of sight',
    [[request('1', { isOutOfSight: true })], 'y', ENTER],
  ],
  ['Enter alone', [[one], ENTER, ENTER]],
  ['a word that starts with an answer', [[one], ...'any', ENTER]],
  ['a letter typed before the request came', ['y', [one], ENTER]],
  ['a choice for a request that was answered elsewhere', [[one], 'y', [two], ENTER]],
  ['Tab and arrows in a draft', ['x', [one], TAB, LEFT, ENTER]],
  ['an answer that is not on offer', [[request('1', { categories: [] })], 'a', ENTER]],
])('%s answers nothing', (_, steps) => {
  expect(answersTo(...steps)).toEqual([]);
});

test.each([
  ['y is dropped', [[one], 'y', [], ENTER], { sent: [], draft: '' }],
  ['y is dropped, though another request has come', [[one], 'y', [], [two], ENTER], { sent: [], draft: '' }],
  ['a draft stays', ['x', [one], CTRL_R, [], ENTER], { sent: [], draft: 'x' }],
  ['a word that was being typed is whole', [[one], 'n', [], ...'ow', ENTER], { sent: ['now'], draft: '' }],
])('when the request is answered elsewhere before Enter, %s', (_, steps, after) => {
  expect(play(...steps)).toEqual({ answers: [], ...after });
});

test.for([30, 43, 44, 80])('every answer shows in %i columns', (width) => {
  const approval = createApproval({ isEmpty: () => true }, () => {});
  approval.update([request('one')]);
  expect(approval.render(width, PLAIN)[0]).toMatch(/y once +a .* n no /);
});
