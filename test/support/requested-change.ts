import { findAgent } from '../../src/fleet/agent/find.ts';
import { openRequest } from '../../src/fleet/messages/open-request.ts';
import { readRequestedChange } from '../../src/fleet/messages/requested-change.ts';

/** What the web page would show of the change that an agent now asks to make. */
export async function requestedChange(box, name) {
  const ctx = box.context();
  const agent = await findAgent(ctx, name);
  return readRequestedChange(ctx, agent, await openRequest(ctx, agent));
}
