import type { Context } from '../context.ts';
import type { Project } from '../project.ts';
import { describeUntrusted, trustCommand, viewTrustState } from '../trust/gate.ts';
import type { Finding } from './finding.ts';

/** Names what is not trusted in the checkout's file, and in each file that one of its agents was started with. */
export async function checkTrust(ctx: Context, { checkout, agents }: Project): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const file of new Set([undefined, ...agents.map((agent) => agent.config_file)])) {
    // A config that can't be read is reported where it is used.
    const state = await viewTrustState(ctx, { checkout, file }).catch(() => undefined);
    if (state?.untrusted.length) {
      const message = describeUntrusted(state, state.untrusted);
      findings.push({ level: 'note', subject: 'trust', message, hint: trustCommand(state) });
    }
  }
  return findings;
}
