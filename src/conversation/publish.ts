/** Makes an open conversation reachable from other processes, such as the web server. */
import { announce } from '../socket/directory.ts';
import { type Handlers, serve } from '../socket/socket.ts';
import type { Paths } from '../state/paths.ts';

/** Serves the conversation's socket, and lists it where other processes look for open conversations. */
export async function publish(paths: Paths, id: string, handlers: Handlers) {
  const server = await serve(handlers);
  try {
    const withdraw = announce(paths.live, id, server.path);
    return {
      path: server.path,
      close(): void {
        withdraw();
        server.close();
      },
    };
  } catch (error) {
    server.close();
    throw error;
  }
}
