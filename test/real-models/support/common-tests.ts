import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openCoder } from '../../../src/coder/coder.ts';
import { runtimeFor } from '../../../src/conversation/coder-runtime.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { CONTEXT } from './servers.ts';

const deny = async () => 'deny';

/** A conversation with the server's default model and one tool. `config` is the user's. */
export async function converse({ env }, { config = '', files, model } = {}) {
  const box = sandbox({ env, files });
  writeFiles(box.home, { '.config/muster/config.yaml': `profiles: {one: {tools: [read_file]}}\n${config}` });
  const cwd = box.repo.dir;
  const coder = await openCoder(await runtimeFor(box.context(), cwd), { cwd, model, profile: 'one' });
  onTestFinished(() => coder.close());
  const notices = [];
  coder.on((event) => event.type === 'notice' && notices.push(event.text));
  const results = () => coder.messages.filter(({ role }) => role === 'tool');
  return { coder, notices, results, prompt: (text) => coder.prompt(text, deny) };
}

/** Defines the tests that every server must pass, and returns the server, which is filled in once it has started. */
export function testServer(start) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await start()));
  afterAll(() => server.stop?.());

  test('with no config, ask finds the model, fits the tools to its context, and runs its call', async () => {
    const box = sandbox({ env: server.env });
    const { stdout, stderr, exitCode } = await box.muster(['ask', '--json', 'What is this?']);
    expect({ exitCode, stderr }).toEqual({
      exitCode: 0,
      stderr: expect.stringContaining('• read README.md'),
    });
    expect(stderr).toContain(`context of ${CONTEXT} tokens, these tools are left out`);
    expect(JSON.parse(stdout)).toMatchObject({
      model: server.model,
      text: 'All done (tiny).',
      usage: { inputTokens: expect.any(Number), outputTokens: expect.any(Number) },
    });
    expect(await box.json(['models'])).toContainEqual(
      expect.objectContaining({ id: server.model, contextTokens: CONTEXT, isDefault: true }),
    );
  });

  test("the server's overflow is answered by a summary, and the turn goes on", async () => {
    // Each digit is a token, so muster's estimate is far too low and only the server sees the overflow.
    const files = { 'README.md': `${'1234567890'.repeat(10)}\n`.repeat(55) };
    const { prompt, notices } = await converse(server, { files });
    expect(await prompt('Read it.')).toMatchObject({ stop: 'end', text: 'Done from (summary).' });
    expect(notices).toEqual([expect.stringContaining('summarised')]);
  });

  test('a first message that overflows is not blamed on the conversation', async () => {
    const { stop, problem } = await (await converse(server)).prompt('1234567890'.repeat(600));
    expect([stop, problem.hint]).toEqual([
      'error',
      expect.stringMatching(/^shorten the message(?!.*compact)/),
    ]);
  });

  test('a reply is cancelled in mid-stream, and the server is free for the next', async () => {
    const { coder, prompt } = await converse(server);
    const stopListening = coder.on(({ type }) => type === 'text' && coder.cancel());
    const { stop, messageId } = await prompt('RAMBLE');
    expect(stop).toBe('cancelled');
    stopListening();
    await coder.truncate(messageId);
    expect(await prompt('Read it.')).toMatchObject({ stop: 'end', text: 'All done (tiny).' });
  });

  test('a call that is cut off is not run', async () => {
    const config = `models: {"${server.model}": {maxOutput: 6}}`;
    const { prompt, results } = await converse(server, { config });
    const { stop } = await prompt('Read it.');
    // Ollama withholds an unfinished call. llama.cpp passes on what there is of it.
    const told = { isError: true, text: expect.stringContaining('cut off at the output limit') };
    expect([stop, results()]).toMatchObject(
      server.model.startsWith('ollama') ? ['length', []] : ['end', [told]],
    );
  });

  return server;
}
