import { expect, test } from 'vitest';
import { createTranscript } from '../../../src/chat/panels/transcript.ts';

const reply = (text) => ({ type: 'assistant', id: text, text, reasoning: '', isStreaming: true });

test('a note keeps its place among the items, and cleared items stay hidden', () => {
  const transcript = createTranscript({ status: {}, items: [] });
  const texts = () => transcript.cards().map(({ text }) => text);
  transcript.take({ type: 'reset', status: {}, items: [reply('a')] });
  transcript.add({ type: 'note', text: 'note' });
  transcript.take({ type: 'put', index: 1, item: reply('b') });
  transcript.take({ type: 'append', index: 1, field: 'text', delta: '!' });
  expect(texts()).toEqual(['a', 'note', 'b!']);

  transcript.clear();
  transcript.take({ type: 'put', index: 0, item: reply('A') });
  transcript.take({ type: 'put', index: 2, item: reply('c') });
  expect(texts()).toEqual(['c']);
  expect(transcript.lastReply()).toBe('c');
});
