import type { Readable } from 'node:stream';

/** Calls `onLine` for each line that a line feed has ended. A line longer than `maxBytes` destroys the stream. */
export function onLines(stream: Readable, maxBytes: number, onLine: (line: string) => void): void {
  let parts: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    for (let start = 0; start < chunk.length && !stream.destroyed; ) {
      const end = chunk.indexOf('\n', start);
      const part = chunk.subarray(start, end < 0 ? undefined : end);
      parts.push(part);
      size += part.length;
      if (size > maxBytes) stream.destroy(new Error(`a message is over ${maxBytes} bytes`));
      if (end < 0 || stream.destroyed) return;
      const line = Buffer.concat(parts).toString();
      parts = [];
      size = 0;
      start = end + 1;
      onLine(line);
    }
  });
}
