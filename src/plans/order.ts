/** Turns drafts into a plan's tasks: resolves their dependencies, refuses a cycle, and puts them in order. */
import { MusterError } from '../base/error.ts';
import { checkTaskCount } from '../base/limits.ts';
import { listed, nearest } from '../base/text/words.ts';
import type { Draft, Reference, Warn } from './draft.ts';
import { identify, nameFinder } from './names.ts';
import type { Plan, PlannedTask } from './plan.ts';

/** A task, or a stage of several, which has no `draft` and needs each of its members. */
type Node = { id: string; draft?: Draft; needs: Set<Node>; group?: string };

const SHOWN_LENGTH = 60;

const quoted = (name: string) => `"${name.length > SHOWN_LENGTH ? `${name.slice(0, SHOWN_LENGTH)}…` : name}"`;

const labelOf = ({ id, label }: Draft) => id ?? label;

const shown = (draft: Draft) => labelOf(draft) ?? quoted(draft.title);

function unresolved(draft: Draft, name: string, matches: Draft[], all: readonly Draft[]): MusterError {
  const start = `${draft.where}: this task comes after ${quoted(name)}`;
  if (matches.length > 0) {
    const places = matches.map(({ where }) => `(${where})`);
    return new MusterError('usage', `${start}, and several tasks are called that: ${listed(places, 3)}.`, {
      hint: 'give the one that is meant an id of its own',
    });
  }
  const names = all.flatMap((other) => (other === draft ? [] : [other.id ?? other.title]));
  const close = name.length <= SHOWN_LENGTH && nearest(name, names);
  return new MusterError('usage', `${start}, but no task is called that.`, {
    hint: close ? `did you mean ${quoted(close)}?` : 'name a task by its id or its whole title',
  });
}

/** Adds the dependencies that open tasks name. One on a task that is done is met. */
function linkReferences(drafts: readonly Draft[], nodes: readonly Node[], warn: Warn): void {
  const find = nameFinder(drafts);
  function resolve(draft: Draft, { name, ifUnknown }: Reference): Node | undefined {
    const places = find(name);
    if (places.length === 1) return nodes[places[0] ?? 0];
    if (ifUnknown !== 'refuse') return undefined;
    throw unresolved(
      draft,
      name,
      places.flatMap((n) => drafts[n] ?? []),
      drafts,
    );
  }
  for (const node of nodes) {
    const { draft } = node;
    if (!draft || draft.closed) continue;
    const unknown: string[] = [];
    for (const reference of draft.references) {
      const needed = resolve(draft, reference);
      // In a plan with stages, the task waits for all that was written before it anyway.
      if (!needed && reference.ifUnknown === 'warn' && draft.stage === undefined)
        unknown.push(quoted(reference.name));
      // Running text that names its own task tells how the parts of that task are ordered.
      const isOwnPart = needed === node && reference.ifUnknown !== 'refuse';
      if (needed && !isOwnPart && !needed.draft?.closed?.isDone) node.needs.add(needed);
    }
    if (unknown.length > 0)
      warn(
        `${draft.where}: no one task is called ${listed(unknown, 3, 'or')}, so this task doesn't wait for that.`,
      );
  }
}

/** Makes each task need the last stage before its own in which something is still to do. */
function linkStages(nodes: readonly Node[]): void {
  const stages = new Map<number, Node[]>();
  for (const node of nodes) {
    const stage = node.draft?.stage;
    if (stage === undefined) continue;
    if (!stages.has(stage)) stages.set(stage, []);
    stages.get(stage)?.push(node);
  }
  let previous: Node | undefined;
  const earlier = new Set<Node>();
  for (const members of stages.values()) {
    const left = members.filter(({ draft }) => !draft?.closed?.isDone);
    const group = `stage of ${members[0]?.id}`;
    for (const node of left) {
      // What a task names in an earlier stage, it waits for anyway.
      for (const needed of node.needs) if (earlier.has(needed)) node.needs.delete(needed);
      if (previous) node.needs.add(previous);
      if (left.length > 1) node.group = group;
    }
    for (const node of left) earlier.add(node);
    previous = left.length > 1 ? { id: group, needs: new Set(left) } : (left[0] ?? previous);
  }
}

function cycleError(path: Node[]): MusterError {
  const drafts = path.flatMap(({ draft }) => draft ?? []);
  const names = drafts.map(shown);
  const chain = [...(names.length > 8 ? [...names.slice(0, 7), '…'] : names), names[0]].join(' after ');
  return new MusterError('usage', `${drafts[0]?.where}: tasks wait for each other in a cycle: ${chain}.`, {
    hint: 'take out one of these dependencies',
  });
}

const URGENCY = new Map([
  ['critical', 2],
  ['high', 1],
  ['low', -1],
]);

const urgencyOf = ({ draft }: Node) => URGENCY.get(draft?.priority?.trim().toLowerCase() ?? '') ?? 0;

/**
 * Lists the tasks as they are given, except that each comes after all that it needs. Also gives, for each that
 * can't start, the closed task that holds it up.
 */
function sort(nodes: readonly Node[]) {
  const sorted = new Set<Node>();
  const heldBy = new Map<Node, Draft>();
  const path = new Set<Node>();
  function visit(node: Node): void {
    if (sorted.has(node)) return;
    if (path.has(node)) throw cycleError([...path].slice([...path].indexOf(node)));
    path.add(node);
    for (const needed of node.needs) {
      if (!needed.draft?.closed) visit(needed);
      const holder = needed.draft?.closed ? needed.draft : heldBy.get(needed);
      if (holder && !heldBy.has(node)) heldBy.set(node, holder);
    }
    path.delete(node);
    sorted.add(node);
  }
  for (const node of nodes) if (!node.draft?.closed) visit(node);
  return { sorted: [...sorted], heldBy };
}

function toTask({ id, needs, group }: Node, draft: Draft, prompt: string): PlannedTask {
  const { isIdProvisional, title, source, where, closes, message, name, agents, base, model } = draft;
  const after = [...needs].map((needed) => needed.id);
  return {
    id,
    isIdProvisional,
    label: labelOf(draft),
    title,
    prompt,
    after,
    group,
    source,
    where,
    closes,
    message,
    name,
    agents,
    base,
    model,
  };
}

type Options = {
  /** Names the plan in messages. */
  label: string;
  inOrder?: boolean | undefined;
  warn: Warn;
  promptOf?: (draft: Draft) => string;
};

export function orderTasks(drafts: readonly Draft[], options: Options): Omit<Plan, 'origin'> {
  const { label, inOrder, warn, promptOf = ({ text }) => text } = options;
  if (drafts.length === 0)
    throw new MusterError('usage', `${label} has no tasks.`, { hint: 'write one a line, or as a list' });
  checkTaskCount(label, drafts.filter(({ closed }) => !closed).length);
  const nodes = identify(drafts).map((task): Node => ({ ...task, needs: new Set() }));
  linkReferences(drafts, nodes, warn);
  linkStages(nodes);
  const { sorted, heldBy } = sort(inOrder ? nodes : nodes.toSorted((a, b) => urgencyOf(b) - urgencyOf(a)));

  const tasks = sorted.flatMap((node) =>
    node.draft && !heldBy.has(node) ? toTask(node, node.draft, promptOf(node.draft)) : [],
  );
  if (inOrder) {
    for (const [n, task] of tasks.entries()) {
      const previous = tasks[n - 1]?.id;
      if (previous !== undefined && !task.after.includes(previous)) task.after.push(previous);
    }
  }
  const skipped = nodes.flatMap((node) => {
    const { id, draft } = node;
    const holder = heldBy.get(node);
    const reason = holder
      ? `waits for ${shown(holder)}, which is ${holder.closed?.reason}`
      : draft?.closed?.reason;
    if (!draft || !reason) return [];
    return { id, isIdProvisional: draft.isIdProvisional, label: labelOf(draft), title: draft.title, reason };
  });
  return { tasks, skipped };
}
