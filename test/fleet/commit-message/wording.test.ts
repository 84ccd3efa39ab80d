import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutClosing } from '../../../src/fleet/commit-message/closes.ts';
import { messageFromTask, taskForHistory } from '../../../src/fleet/commit-message/default-message.ts';
import { readMessage } from '../../../src/fleet/commit-message/writer.ts';
import { withSourceNote } from '../../../src/plans/source-note.ts';

const messageFor = (prompt, env = {}) => messageFromTask(taskForHistory(prompt, env), 'Work of ann');
const subjectFor = (prompt) => messageFor(prompt).split('\n')[0];

test.each([
  ['fix(cart): keep the total', 'fix(cart): keep the total'],
  ['Add a login page.', 'Add a login page'],
  ['Could you please add a login page? Use the old styles.', 'Add a login page'],
  ['Accept units, e.g. Kg and lb. Then test it.', 'Accept units, e.g. Kg and lb'],
  ['\ufeff\r\n# Add **bold** prices\r\n\r\nText', 'Add bold prices'],
  ['---\nid: 4\n---\n## Task\n\n- [ ] Drop Node 16', 'Drop Node 16'],
  ['```\nTypeError: x\n```\nFix this crash', 'Fix this crash'],
  ['#17 is back', '#17 is back'],
  [
    'Make the shipping calculator round half-cents up, because customers are being undercharged on large orders',
    'Make the shipping calculator round half-cents up',
  ],
  [
    'Replace every direct use of the legacy configuration loader in all of the `admin panel` modules',
    'Replace every direct use of the legacy configuration loader in all',
  ],
  [
    'Move the retry logic of the upload client out of the\nhandler. It is doubled.',
    'Move the retry logic of the upload client out of the handler',
  ],
  ['修复登录页面。然后添加测试', '修复登录页面'],
  ['\x1b[31mRed\x07 alert', 'Red alert'],
  ['...', 'Work of ann'],
  ['', 'Work of ann'],
])('the subject for %j', (prompt, subject) => {
  expect(subjectFor(prompt)).toBe(subject);
});

test('the body is the rest of the task, with prose wrapped and code and headings as they were', () => {
  const code = `run(${'argument, '.repeat(9)})`;
  const task = `Add a cart. Keep it small.\n\n## Notes\n- ${'word '.repeat(12)}so it closes #17\n\`\`\`\n${code}\n\`\`\``;
  expect(messageFor(task)).toBe(
    `Add a cart\n\nKeep it small.\n\n## Notes\n- ${'word '.repeat(12)}so it\n  closes #17\n\`\`\`\n${code}\n\`\`\``,
  );
});

test.each(['a line of the log\n', 'word ', 'x', '# ', '**a', 'a/b.', '://a:'])(
  'a huge task of %j is cut, and still closes its issue',
  (filler) => {
    const message = messageFor(
      `Fix the crash\n${filler.repeat(400_000 / filler.length)}\nFixes acme/shop#17`,
    );
    expect(message.length).toBeLessThan(9000);
    expect(message).toMatch(/^Fix the crash\n\n[\s\S]*\[cut: .*\]\n\nCloses acme\/shop#17\n$/);
  },
);

test.each(['https://github.com/acme/shop/issues/17', 'https://gitlab.com/a/b/c/-/issues/17', 'GH-17'])(
  'a task closes %s as it would #17, and a part of its work does not',
  (issue) => {
    const message = messageFor(`Add a cart\n\n${'word '.repeat(13)}fixes ${issue}.`);
    expect(message).toContain(`fixes ${issue}.`);
    expect(withoutClosing(message)).toContain(`Refs ${issue}.`);
    expect(() => readMessage(message, 'Add a cart')).toThrow("which the task doesn't mention");
  },
);

test('any task gives a short subject, and loses no word', () => {
  const words = fc.constantFrom(
    'Fix',
    'it.',
    'the',
    'and',
    'cart,',
    '`a',
    '(b)',
    '#17',
    '\n',
    '\n\n',
    '😀',
    'é',
  );
  const count = (text) => text.match(/Fix|cart|#17|😀|é/g)?.length ?? 0;
  fc.assert(
    fc.property(fc.array(words, { maxLength: 80, size: 'max' }), (parts) => {
      const message = messageFor(parts.join(' '));
      const [subject, gap = ''] = message.split('\n');
      expect(subject).toMatch(/^.{1,72}$/u);
      expect(gap).toBe('');
      expect(count(message)).toBeGreaterThanOrEqual(count(parts.join(' ')));
    }),
  );
});

test("secrets and the plan's note to the agent stay out of the history", () => {
  const text = `Call the API\nghp_${'a1'.repeat(18)} postgres://me:hunter2@db/x\nDB_PASSWORD=hunter2hunter\nmine-is-not-shaped sk-learn-compatible-estimators API_KEY=$FROM_ENV`;
  const prompt = withSourceNote({ text, source: {} }, '/home/me/plan.md', 'yaml');
  expect(messageFor(prompt, { SHOP_TOKEN: 'mine-is-not-shaped' })).toBe(
    'Call the API\n\n[secret] postgres://me:[secret]@db/x\nDB_PASSWORD=[secret]\n[secret] sk-learn-compatible-estimators API_KEY=$FROM_ENV',
  );
});

test.each([
  'feat: a cart\n\nWhy.\n',
  'feat: a cart\r\nWhy.',
  '<think>Hmm.</think>\n```text\nfeat: a cart\n\nWhy.\n```\nHope that helps!',
  'Here is the commit message:\n\n"feat: a cart\n\nWhy."',
])("a writer's reply %j is unwrapped, and closes the task's issue", (reply) => {
  expect(readMessage(reply, 'Add a cart. Closes #17')).toBe('feat: a cart\n\nWhy.\n\nCloses #17\n');
});

test.each([
  [' \n', 'empty'],
  ['I am sorry, '.repeat(20), 'short subject'],
  ['feat: a cart\n\nCloses #1', 'closes #1,'],
])("a writer's reply %j is refused", (reply, reason) => {
  expect(() => readMessage(reply, 'Add a cart. Closes #17')).toThrow(reason);
});
