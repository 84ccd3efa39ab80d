import type { Hosts } from '../../fleet/context.ts';
import { lastMessageStep } from '../../fleet/session/last-message.ts';
import { machineOf } from '../machines/find-machine.ts';
import { withReadDeadline } from '../transport/deadline.ts';

/** Reads a remote agent's last message. The deadline keeps a host that falls silent from holding up `ls`. */
export const readLastMessage: Hosts['readLastMessage'] = (ctx, agent) =>
  withReadDeadline(ctx, machineOf(ctx, agent), (limited) => lastMessageStep(limited, agent));
