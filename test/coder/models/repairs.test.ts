import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repairCall } from '../../../src/coder/models/repair-call.ts';
import { splitThinking } from '../../../src/coder/models/think-tags.ts';

const parameters = { type: 'object', properties: { command: { type: 'string' } } };
const repaired = (json) =>
  repairCall({ id: 'c', name: 'run', arguments: json }, [{ name: 'run', parameters }]).arguments;

test('whole arguments are never changed, and cut ones are never completed', () => {
  const command = fc.oneof(fc.json(), fc.string({ unit: fc.constantFrom(...'{}",\\\n a') }));
  fc.assert(
    fc.property(command, fc.nat(), (text, n) => {
      const json = JSON.stringify({ command: text }, null, 1);
      const cut = json.slice(0, 1 + (n % (json.length - 1)));
      expect([json, cut, `{}${json}`].map(repaired)).toEqual([json, cut, JSON.stringify({ command: text })]);
    }),
  );
});

test('reasoning is parted from text however the stream is divided, and other text stays whole', () => {
  const words = fc.string({ unit: fc.constantFrom('<', '</', 'think', ' ', 'a') });
  fc.assert(
    fc.property(words, words, fc.boolean(), fc.integer({ min: 1, max: 9 }), (thought, text, thinks, size) => {
      const heard = { text: '', reasoning: '' };
      const content = splitThinking({
        onText: (delta) => (heard.text += delta),
        onReasoning: (delta) => (heard.reasoning += delta),
      });
      const whole = thinks ? `\n<think>${thought}</think>${text}` : text;
      for (let at = 0; at < whole.length; at += size) content.add(whole.slice(at, at + size));
      expect(content.end()).toBe(heard.text);
      expect(heard).toEqual(
        thinks ? { text: text.trimStart(), reasoning: thought } : { text, reasoning: '' },
      );
    }),
  );
});
