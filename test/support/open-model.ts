import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { resolveModel } from '../../src/coder/models/choose.ts';
import { openResolved } from '../../src/coder/models/index.ts';
import { openRuntime } from '../../src/coder/open-runtime.ts';
import { resolvePaths } from '../../src/state/paths.ts';
import { startModel } from './model-server.ts';

export function scratchRuntime(env = {}, config = {}) {
  const HOME = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-'));
  onTestFinished(() => fs.rmSync(HOME, { recursive: true }));
  return openRuntime({ env: { HOME, ...env }, paths: resolvePaths({ HOME }), config });
}

export const user = (text) => ({ role: 'user', text });

export const resultsFor = ({ toolCalls }, text) =>
  toolCalls.map(({ id, name }) => ({
    role: 'tool',
    callId: id,
    name,
    text: text ?? `result of ${id}`,
    isError: false,
  }));

const TOOLS = [{ name: 'read_file', description: 'Reads.', parameters: { type: 'object', properties: {} } }];

/** A model on a scripted server. With `official`, that server is taken for the provider's own. */
export async function scriptedModel(id, script, { official, config, env, ...options } = {}) {
  const server = await startModel(script, options);
  const runtime = scratchRuntime({ ...server.allEnv, ...env }, config);
  const model = await openResolved(runtime, {
    ...resolveModel(runtime, id),
    ...(official && { isCustom: false }),
  });
  const heard = { text: [], reasoning: [], retries: [] };
  const complete = (messages = [user('hi')], more = {}) =>
    model.complete({
      system: 'Be brief.',
      messages,
      tools: TOOLS,
      signal: new AbortController().signal,
      onText: (delta) => heard.text.push(delta),
      onReasoning: (delta) => heard.reasoning.push(delta),
      onRetry: (reason) => heard.retries.push(reason),
      ...more,
    });
  return { ...server, runtime, model, heard, complete };
}
