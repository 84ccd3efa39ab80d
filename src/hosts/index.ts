import type { Elsewhere } from '../fleet/remote-steps.ts';
import { diagnoseHosts } from './doctor.ts';
import { landing } from './landing.ts';
import { lifecycle } from './lifecycle.ts';
import { siteOf } from './machines.ts';
import { measuring } from './measure.ts';
import { createHostObserver } from './observe.ts';
import { removal } from './removal.ts';
import { diagnoseAgents } from './repair.ts';
import { steering } from './steering.ts';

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
