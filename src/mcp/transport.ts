import { type Readable, Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

/** JSON allows these characters unescaped, but a client that reads by lines may take them for line ends. */
const LINE_BREAKS = /[\u0085\u2028\u2029]/g;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

const escaping = (output: Writable) =>
  new Writable({
    decodeStrings: false,
    write: (line: string, _encoding, done) => void output.write(line.replace(LINE_BREAKS, escaped), done),
  }).setMaxListeners(0); // The SDK adds two listeners for each message that waits for a slow client.

/** Calls `onEnd` when the connection is over. The usual `onclose` can't be used, because `serveStdio` sets it. */
export class Transport extends StdioServerTransport {
  private readonly onEnd: () => void;

  constructor(input: Readable, output: Writable, onEnd: () => void) {
    super(input, escaping(output));
    this.onEnd = onEnd;
  }

  override async close(): Promise<void> {
    await super.close();
    this.onEnd();
  }
}
