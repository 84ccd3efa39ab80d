/** A sandbox in which the real service runs a backlog of scripted agents. */
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { findService } from '../../src/fleet/service/presence.ts';
import { listTasks } from '../../src/fleet/tasks/manage.ts';
import { submit } from '../../src/fleet/tasks/submit.ts';
import { sandbox, writeFiles } from './sandbox.ts';

/**
 * A task's prompt is `job NAME`, and its agent runs the script of that name and exits. The script can read `$turn`,
 * which is `first`, `check`, `conflict` or `restart`, for why the agent was started.
 */
const BUILDER = `job=$(printf '%s\\n' "$1" | sed -n 's/^job //p' | tail -n 1)
case $1 in
  job*) turn=first ;;
  *'have conflicts'*) turn=conflict ;;
  *'cut off'*) turn=restart ;;
  *) turn=check ;;
esac
echo "$job $turn" >> "$SANDBOX/turns"
. "$SANDBOX/jobs/$job"`;

export const CHECK = 'test ! -e broken';

const lines = (file) => (readIfExists(file) ?? '').split('\n').filter(Boolean);

export function backlogSandbox({ config = '', ...options } = {}) {
  const box = sandbox({
    config: `check: ${CHECK}\nnotify: echo "$MUSTER_MESSAGE" >> "$SANDBOX/notices"\ndefaultAgents: builder\n${config}`,
    ...options,
  });
  box.program('builder', BUILDER);
  const tasks = () => listTasks(box.context());
  const states = async () => Object.fromEntries((await tasks()).map(({ label, state }) => [label, state]));

  /** `jobs` maps a name to its script, or to a task with one. Without a script, a job writes a file of its name. */
  function planOf(jobs) {
    const planned = Object.entries(jobs).map(([id, job]) => {
      const { script = `echo ${id} > ${id}`, ...rest } = typeof job === 'string' ? { script: job } : job;
      writeFiles(box.root, { [`jobs/${id}`]: script });
      return {
        id,
        label: id,
        title: id,
        prompt: `job ${id}`,
        after: [],
        source: { file: 'plan.md' },
        where: id,
        ...rest,
      };
    });
    return { origin: 'plan.md', tasks: planned, skipped: [] };
  }

  return {
    box,
    tasks,
    states,
    planOf,
    run: (jobs, input = {}) => submit(box.context(), { land: true, ...input }, planOf(jobs)),
    task: async (label) => (await tasks()).findLast((task) => task.label === label),
    reaches: (wanted) => expect.poll(states, { interval: 300, timeout: 60_000 }).toMatchObject(wanted),
    turns: () => lines(path.join(box.root, 'turns')),
    notices: () => lines(path.join(box.root, 'notices')),
    subjects: (branch = 'main') =>
      box.repo.git('log', '--reverse', '--format=%s', branch).split('\n').slice(1),
    agents: () => Object.values(box.state().agents),
    storedEnvironments: () =>
      fs.readdirSync(box.paths.data, { recursive: true }).filter((file) => /run-\d+\.env$/.test(file)),
    /** Kills the service as a crash would. Returns false if none is running. */
    killService() {
      const service = findService(box.paths);
      if (service?.isOurs) process.kill(service.pid, 'SIGKILL');
      return service?.isOurs === true;
    },
  };
}
