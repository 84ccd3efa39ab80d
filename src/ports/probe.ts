import net from 'node:net';

const TIMEOUT_MS = 1000;

function accepts(address: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect({ host: address, port, timeout: TIMEOUT_MS });
    const finish = (answer: boolean) => () => {
      socket.destroy();
      resolve(answer);
    };
    // The socket is closed in an orderly way, because a reset would crash servers that don't handle socket errors.
    socket.once('connect', () => {
      socket.resume().end().unref();
      resolve(true);
    });
    socket.on('error', finish(false)).once('timeout', finish(false));
  });
}

/** Whether anything listens on this port of localhost, over IPv4 or IPv6. */
export async function portAnswers(port: number): Promise<boolean> {
  return (await accepts('127.0.0.1', port)) || accepts('::1', port);
}
