import { expect } from 'vitest';
import { REPLY, TOKENS } from './script.ts';

/** Forks an agent that has had one turn, and checks what any program that can fork a conversation must do. */
export async function checkFork(box, source) {
  // A program may write its tokens down only after it has said that the turn is over.
  await source.until({ outcome: 'finished', usage: { outputTokens: TOKENS.output } });
  source.write({ 'so-far.txt': 'x\n' });
  const twin = await box.launch('twin', [source.name, 'RUN<<touch twin.txt>>'], undefined, 'fork');
  await twin.until({ request: { action: { command: 'touch twin.txt', cwd: twin.worktree } } });
  await box.must('approve', 'twin');
  await twin.until({ outcome: 'finished', lastMessage: REPLY, usage: { outputTokens: 2 * TOKENS.output } });
  expect(box.model.heard().join('\n')).toContain(source.prompt);
  expect(box.model.requests.at(-1).messages).toContainEqual({ role: 'assistant', text: 'first answer' });
  expect([twin.has('so-far.txt'), twin.has('twin.txt'), source.has('twin.txt')]).toEqual([true, true, false]);

  // From here on each has a conversation of its own, which a resume returns to.
  await box.must('stop', 'twin');
  await box.must('resume', 'twin');
  await twin.until('ready');
  for (const { name } of [twin, source]) {
    await box.must('send', name, 'and now?');
    await box.must('wait', name, '--timeout', '60s');
    expect(box.model.heard().join('\n').includes('twin.txt'), name).toBe(name === 'twin');
  }
  await source.until({ usage: { outputTokens: 2 * TOKENS.output } });
}
