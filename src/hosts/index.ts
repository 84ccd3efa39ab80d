/**
 * This folder runs agents on hosts, which are the remote machines that the user's config names. muster copies its
 * own build to a host and asks that copy to run steps, while landing and history stay on this machine.
 *
 * - A machine (machines/) is what runs the commands: an SSH host, or one agent's pod in a Kubernetes cluster.
 * - A link (transport/link.ts) is one process's open connection to muster on a machine.
 * - A mirror (steps/mirror.ts) is a machine's bare copy of the repository, in which its worktrees are registered.
 * - The keeper (keeper.ts) is the service's job that holds links open, fetches snapshots and
 *   forwards ports.
 */
import type { Hosts } from '../fleet/context.ts';
import { diagnoseAgents } from './doctor/check-agents.ts';
import { diagnoseHosts } from './doctor/check-hosts.ts';
import { resolveHost } from './machines/find-machine.ts';
import { runStep } from './steps/agent-step.ts';
import { attach } from './steps/attach.ts';
import { landing } from './steps/landing.ts';
import { readLastMessage } from './steps/last-message.ts';
import { measure } from './steps/measure.ts';
import { createRemoteStatusReader } from './steps/read-status.ts';
import { removal } from './steps/removal.ts';
import { lifecycle } from './steps/start-stop.ts';
import { sync } from './steps/sync.ts';

export const hosts: Hosts = {
  ...landing,
  ...lifecycle,
  ...removal,
  ...sync,
  attach,
  createStatusReader: createRemoteStatusReader,
  diagnoseAgents,
  diagnoseHosts,
  measure,
  readLastMessage,
  resolveHost,
  runStep,
};
