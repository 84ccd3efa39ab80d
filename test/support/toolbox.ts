import { onTestFinished } from 'vitest';
import { toProblem } from '../../src/base/error.ts';
import { openRuntime } from '../../src/coder/open-runtime.ts';
import { openToolbox } from '../../src/coder/toolbox.ts';
import { MAX_RESULT_CHARS } from '../../src/coder/tools/bounds.ts';

/** The coder's tools in a sandbox, with no model and no permission gate. */
export function toolbox(box, { cwd = box.repo.dir, id = 'c1', config = {}, env: more = {} } = {}) {
  const env = { ...box.env, ...more };
  const runtime = openRuntime({ env, paths: box.paths, config });
  const opened = openToolbox(runtime, cwd, id);
  onTestFinished(() => opened.close());
  const prepare = (name, input, { turn = 'm1', signal = new AbortController().signal } = {}) =>
    opened.tools
      .find((tool) => tool.name === name)
      .prepare(input, { runtime, cwd, env, turn, signal, room: MAX_RESULT_CHARS });
  return {
    ...opened,
    prepare,
    instructions: async () =>
      Object.values(await opened.instructions())
        .filter(Boolean)
        .join('\n\n'),
    /** What the model would be told. A failure starts with "error: ". */
    async call(name, input, options) {
      try {
        const { text, isError } = await (await prepare(name, input, options)).run();
        return isError ? `error: ${text}` : text;
      } catch (error) {
        return `error: ${toProblem(error).message}`;
      }
    },
  };
}
