import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { MusterError } from '../../../src/base/error.ts';
import { openChannel, serveSteps } from '../../../src/hosts/transport/stream.ts';

const context = (overrides) => ({
  signal: new AbortController().signal,
  progress() {},
  warn() {},
  ...overrides,
});

const step = (name, run) => ({ name, input: z.string(), output: z.string(), run });

/** Both ends, joined by a wire that carries `size` bytes at a time. */
function connect(steps, size = 1 << 16) {
  const [there, sent, back] = [new PassThrough(), new PassThrough(), new PassThrough()];
  back.write('Welcome to devbox\n{"type":"motd"}\n');
  sent.on('data', (chunk) => {
    for (let at = 0; at < chunk.length; at += size) back.write(chunk.subarray(at, at + size));
  });
  const served = serveSteps(context(), steps, there, sent);
  return { ...openChannel(back, there, { onBusy() {} }), served, hangUp: () => there.end() };
}

test('each answer reaches its own question, however the bytes are divided and the steps overtake', async () => {
  const echo = step(
    'echo',
    (_, text) => new Promise((resolve) => setTimeout(resolve, text.length % 3, text)),
  );
  const texts = fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(texts, fc.integer({ min: 1, max: 9 }), async (asked, size) => {
      const { ask } = connect([echo], size);
      expect(await Promise.all(asked.map((text) => ask(context(), echo, text)))).toEqual(asked);
    }),
  );
});

test('warnings and errors arrive whole, and a bad question or answer is an error', async () => {
  const failing = step('fail', async (ctx) => {
    ctx.warn('careful');
    throw new MusterError('conflict', 'No.', { hint: 'merge it' });
  });
  const odd = step('odd', async () => 7);
  const [{ ask }, warnings] = [connect([failing, odd]), []];
  await expect(ask(context({ warn: (text) => warnings.push(text) }), failing, '')).rejects.toMatchObject({
    kind: 'conflict',
    message: 'No.',
    details: { hint: 'merge it' },
  });
  expect(warnings).toEqual(['careful']);
  await expect(ask(context(), odd, '')).rejects.toThrow('not understood');
  await expect(ask(context(), odd, 7)).rejects.toMatchObject({ kind: 'usage' });
  await expect(ask(context(), step('none'), '')).rejects.toThrow('no step none');
});

test('a step is interrupted when its caller cancels, and when the connection ends', async () => {
  const seen = [];
  const slow = step('slow', async ({ signal }, name) => {
    seen.push(name);
    await once(signal, 'abort');
    seen.push(`${name} interrupted`);
    return '';
  });
  const [channel, cancel] = [connect([slow]), new AbortController()];
  const first = channel.ask(context({ signal: cancel.signal }), slow, 'first');
  const second = channel.ask(context(), slow, 'second');
  await expect.poll(() => seen).toEqual(['first', 'second']);
  cancel.abort(new Error('cancelled'));
  await expect(first).rejects.toThrow('cancelled');
  channel.fail(new Error('cut'));
  await expect(second).rejects.toThrow('cut');
  channel.hangUp();
  await channel.served;
  expect(seen.slice(2)).toEqual(['first interrupted', 'second interrupted']);
});
