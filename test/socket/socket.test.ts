import { once } from 'node:events';
import net from 'node:net';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { onLines } from '../../src/base/text/lines.ts';
import { call, serve } from '../../src/socket/socket.ts';

async function served(handlers) {
  const server = await serve(handlers);
  onTestFinished(() => server.close());
  return server.path;
}

test('lines arrive whole, wherever the bytes are split', async () => {
  const line = fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\n', '\u2028'));
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), async (lines, step) => {
      const [stream, got] = [new PassThrough(), []];
      onLines(stream, 1000, (text) => got.push(text));
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
      for (let at = 0; at < bytes.length; at += step) stream.write(bytes.subarray(at, at + step));
      await once(stream.end(), 'end');
      expect(got).toEqual(lines);
    }),
  );
});

test('a request that is too large, not understood or refused changes nothing, and the next is taken', async () => {
  const taken = [];
  const path = await served({
    steer(request) {
      if (request.text === 'no') throw new Error('That is refused.');
      taken.push(request);
    },
  });
  await expect(call(path, { type: 'prompt', text: 'x'.repeat(8 << 20) })).rejects.toThrow('did not take');
  await expect(call(path, { type: 'dance' })).rejects.toThrow('not understood');
  await expect(call(path, { type: 'prompt', text: 'no' })).rejects.toThrow(/: That is refused\.$/);
  await call(path, { type: 'cancel' });
  expect(taken).toEqual([{ type: 'cancel' }]);
});

test('a reader that stops reading is sent a new reset in place of a backlog', async () => {
  const readers = new Set();
  const path = await served({
    watch(_, send) {
      send({ type: 'reset' });
      readers.add(send);
      return () => readers.delete(send);
    },
  });
  const socket = net.connect(path);
  socket.write('{"type":"watch"}\n');
  await expect.poll(() => readers.size).toBe(1);
  const delta = 'x'.repeat(100_000);
  for (let n = 0; n < 500; n++) for (const send of readers) send({ type: 'append', delta });

  const types = [];
  onLines(socket, 1 << 20, (line) => types.push(JSON.parse(line).type));
  await expect.poll(() => types.lastIndexOf('reset')).toBeGreaterThan(0);
  expect(types.length).toBeLessThan(30);
  expect(readers.size).toBe(1);
  socket.destroy();
  await expect.poll(() => readers.size).toBe(0);
});
