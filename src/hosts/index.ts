import type { Elsewhere } from '../fleet/remote-steps.ts';
import { diagnoseHosts } from './doctor/check-hosts.ts';
import { landing } from './steps/landing.ts';
import { lifecycle } from './steps/start-stop.ts';
import { siteOf } from './machines/find-machine.ts';
import { measuring } from './steps/measure.ts';
import { createHostObserver } from './steps/read-status.ts';
import { removal } from './steps/removal.ts';
import { diagnoseAgents } from './doctor/check-agents.ts';
import { steering } from './steps/terminal.ts';

export const elsewhere: Elsewhere = {
  ...measuring,
  ...steering,
  ...landing,
  ...lifecycle,
  ...removal,
  siteOf,
  createObserver: createHostObserver,
  diagnoseAgents,
  diagnoseHosts,
};
