import { onTestFinished } from 'vitest';
import { withoutKeys } from '../../src/coder/base/keys.ts';
import { runtimeFor } from '../../src/conversation/coder-runtime.ts';
import { teamKit } from '../../src/team/kit.ts';

/** A lead's tools, called with no model and no gate. `options` go into each call's context. */
export async function leadOf(box, conversation = 'c1', options = {}) {
  const runtime = await runtimeFor(box.context(), box.repo.dir);
  const { tools } = await teamKit(box.context(), box.repo.dir, conversation);
  const prepare = (name, input = {}, overrides = {}) =>
    tools
      .find((tool) => tool.name === name)
      .prepare(input, {
        ...{ runtime, cwd: box.repo.dir, env: withoutKeys(runtime), turn: 't', notice() {} },
        ...{ signal: new AbortController().signal, model: 'openai/scripted', autonomy: 'edits' },
        ...options,
        ...overrides,
      });
  const run = async (...args) => (await (await prepare(...args)).run()).text;
  /** Gives the worker's record, and its worktree as a checkout. */
  async function start(name, program, prompt = 'a task') {
    await run('start_workers', { tasks: [{ name, program, prompt }] });
    const worker = Object.values(box.state().agents).find((agent) => agent.name === name);
    return { ...worker, ...box.at(worker.worktree_path) };
  }
  return { prepare, run, start };
}

/** Runs `watch(context, listener)` until the test ends, and gives a list of all that the listener gets. */
export function collect(box, watch) {
  const [stop, seen] = [new AbortController(), []];
  const done = watch(box.context({ signal: stop.signal }), (value) => seen.push(structuredClone(value)));
  onTestFinished(() => {
    stop.abort();
    return done;
  });
  return seen;
}
