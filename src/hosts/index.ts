import type { Elsewhere } from '../fleet/remote-steps.ts';
import { diagnoseAgents } from './doctor/check-agents.ts';
import { diagnoseHosts } from './doctor/check-hosts.ts';
import { siteOf } from './machines/find-machine.ts';
import { landing } from './steps/landing.ts';
import { measuring } from './steps/measure.ts';
import { createRemoteStatusReader } from './steps/read-status.ts';
import { removal } from './steps/removal.ts';
import { lifecycle } from './steps/start-stop.ts';
import { steering } from './steps/terminal.ts';

export const elsewhere: Elsewhere = {
  ...measuring,
  ...steering,
  ...landing,
  ...lifecycle,
  ...removal,
  siteOf,
  createStatusReader: createRemoteStatusReader,
  diagnoseAgents,
  diagnoseHosts,
};
