import type { Listing } from '../fleet/list/listing.ts';
import { totalUsage } from '../fleet/list/usage-total.ts';
import { renderAgents } from '../ui/agent-table.ts';
import { oneLine } from '../ui/escape.ts';
import type { Printer } from '../ui/terminal.ts';
import { renderTotal } from '../ui/usage.ts';
import type { LsOptions } from './ls-options.ts';

export function printListing(terminal: Printer, options: LsOptions, { agents, notes }: Listing): void {
  const total = totalUsage(agents);
  if (options.json) {
    terminal.json(options.total ? total : agents);
    return;
  }
  const layout = { ...options, colours: terminal.colours, width: terminal.width() };
  if (options.total) terminal.print([renderTotal(total)]);
  else if (agents.length === 0) terminal.print(['No agents. Start one with: muster prompt "a task"']);
  else terminal.print([...renderAgents(agents, layout), ...(options.usage ? [renderTotal(total)] : [])]);
  // Notes go to stderr, so that a script which reads the table gets only its rows.
  for (const note of notes) terminal.note(oneLine(note));
}
