import { onTestFinished } from 'vitest';
import { openCoder } from '../../src/coder/coder.ts';
import { runtimeFor } from '../../src/conversation/coder-runtime.ts';
import { startModel } from './model-server.ts';
import { sandbox, writeFiles } from './sandbox.ts';

export const call = (name, input) => ({ name, input });
export const write = (path, content) => call('write_file', { path, content });
export const shell = (command) => call('run_terminal', { command });

/** A repository, a scripted model, and a way to open conversations there. `config` is the user's. */
export async function coderScene(script, { config = '', files } = {}) {
  const model = await startModel(script);
  const box = sandbox({ files, env: model.env });
  writeFiles(box.home, { '.config/muster/config.yaml': `model: openai/scripted\n${config}` });
  async function open(options = {}) {
    const coder = await openCoder(await runtimeFor(box.context(), box.repo.dir), {
      cwd: box.repo.dir,
      ...options,
    });
    onTestFinished(() => coder.close());
    return coder;
  }
  return { box, repo: box.repo, model, open };
}
