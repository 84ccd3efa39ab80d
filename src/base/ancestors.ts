import { listProcesses, type Process } from './processes.ts';

/** Returns this process's parent, that one's parent, and so on. */
export function listAncestors(): Process[] {
  const table = new Map(listProcesses().map((entry) => [entry.pid, entry]));
  const ancestors: Process[] = [];
  for (let at = table.get(process.ppid); at && table.delete(at.pid); at = table.get(at.parent))
    ancestors.push(at);
  return ancestors;
}
