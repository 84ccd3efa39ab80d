import { isInside, realPathIfExists } from '../base/files.ts';
import { endProcesses, type Process, withDescendants } from '../base/processes.ts';
import { isShelter } from '../base/sheltered.ts';

/** Everything that an agent starts inherits this variable, even across `setsid`, `nohup` and the death of a parent. */
export const OWNER_VARIABLE = 'MUSTER_AGENT_ID';

/**
 * An agent, a trial or a spare, known by the value of its processes' mark. A trial or a spare also gives its `folder`,
 * because nobody else works there. The user may well work in an agent's.
 */
export type Owner = { id: string; folder?: string };

/** A shared SSH connection stays in the folder of the command that opened it, but serves all of the user's commands. */
const SHARED_CONNECTION = /^(\/usr\/bin\/)?ssh[: ]/;

/** The processes whose environment can't be read and whose parent has gone. Only macOS has any. */
const opaqueOrphans = (table: Process[]) =>
  table.filter(
    (entry) =>
      entry.parent === 1 &&
      entry.isOpaque() &&
      !isShelter(entry) &&
      !SHARED_CONNECTION.test(entry.commandLine()),
  );

const familyOf = (table: Process[], orphan: Process) => withDescendants(table, (entry) => entry === orphan);

/** Picks the orphans that work in one of these folders, and of which nothing else is known. */
export function unknownOrphansIn(table: Process[], folders: readonly string[]): Process[] {
  return opaqueOrphans(table).filter(
    (orphan) =>
      familyOf(table, orphan).every((entry) => entry.isOpaque() && entry.terminal === undefined) &&
      folders.some((folder) => isInside(realPathIfExists(folder) ?? folder, orphan.folder() ?? '')),
  );
}

/**
 * Picks the orphans whose descendants show whose they are. None may be on a terminal of the user's, and each whose
 * environment can be read must bear the mark.
 */
function orphansWithMarkedFamily(
  table: Process[],
  isMarked: (entry: Process) => boolean,
  terminals: Set<string | undefined>,
): Process[] {
  return opaqueOrphans(table).filter((orphan) => {
    const family = familyOf(table, orphan);
    if (family.some(({ terminal }) => terminal !== undefined && !terminals.has(terminal))) return false;
    const readable = family.filter((entry) => !entry.isOpaque());
    return readable.length > 0 ? readable.every(isMarked) : orphan.terminal !== undefined;
  });
}

/**
 * Picks the processes that belong to these owners: those that have an owner's id in their environment or are in a
 * pane's process group, and the descendants of both. A process's working folder alone proves nothing, because the
 * user's own shell may be in the worktree.
 */
export function ownedProcesses(
  table: Process[],
  owners: readonly Owner[],
  panePids: number[] = [],
): Process[] {
  const ids = new Set(owners.map(({ id }) => id));
  const isMarked = (entry: Process) => ids.has(entry.variable(OWNER_VARIABLE) ?? '');
  const inPanes = table.filter(({ group }) => panePids.includes(group));
  const terminals = new Set(inPanes.map(({ terminal }) => terminal));
  const folders = owners.flatMap(({ folder }) => folder ?? []);
  const unmarked = new Set([
    ...inPanes,
    ...orphansWithMarkedFamily(table, isMarked, terminals),
    ...unknownOrphansIn(table, folders),
  ]);
  const owned = withDescendants(table, (entry) => unmarked.has(entry) || isMarked(entry));
  // This process and its children are spared, because an agent may run muster to end itself.
  const self = new Set(withDescendants(table, ({ pid }) => pid === process.pid));
  return owned.filter((entry) => !self.has(entry));
}

/** Ends the processes of these owners, and returns the pids of any that would not end. */
export function endOwnedProcesses(owners: readonly Owner[], panePids: number[] = []): Promise<number[]> {
  return endProcesses((table) => ownedProcesses(table, owners, panePids));
}

/**
 * This variable marks the processes that the coder's terminals start. If such a process starts another agent or a
 * background job of muster's, that must not inherit the mark.
 */
export const TERMINAL_VARIABLE = 'MUSTER_TERMINAL';
