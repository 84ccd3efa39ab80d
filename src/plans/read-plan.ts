import path from 'node:path';
import type { Place } from '../base/env.ts';
import { readText, readTextFile } from '../base/read-text.ts';
import { parseTasks } from '../config/tasks.ts';
import type { Plan } from './plan.ts';

export type PlanRequest = {
  /** A file or a folder, or `-` for `stdin`. */
  tasks: string;
  stdin: AsyncIterable<Uint8Array>;
  inOrder?: boolean | undefined;
};

type Reader = Place & { warn: (message: string) => void };

/** Reads and checks a whole plan. */
export async function readPlan(at: Reader, request: PlanRequest): Promise<Plan> {
  const isPiped = request.tasks === '-';
  const origin = isPiped ? '-' : path.resolve(at.cwd, request.tasks);
  const text = await (isPiped ? readText(request.stdin, 'Standard input') : readTextFile(origin));
  const found = parseTasks(isPiped ? 'standard input' : request.tasks, text, at.warn);
  const ids = found.map(({ name, prompt }) => name ?? prompt);
  const tasks = found.map((task, n) => ({
    ...task,
    id: task.name ?? task.prompt,
    title: task.prompt.split('\n', 1).join(''),
    after: request.inOrder ? ids.slice(Math.max(n - 1, 0), n) : [],
    source: isPiped ? {} : { file: origin },
  }));
  return { origin, tasks, skipped: [] };
}
