import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readEvents } from '../../src/agents/events.ts';
import { MAX_MESSAGE_LENGTH, tidyMessage } from '../../src/agents/last-message.ts';
import { findAdapter } from '../../src/agents/programs/index.ts';
import pluginSource from '../../src/agents/programs/opencode/plugin.js?raw';
import { writeFiles } from '../support/sandbox.ts';

const fixture = (name) => fs.readFileSync(new URL(`../fixtures/programs/${name}`, import.meta.url), 'utf8');
const jsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const event = (name, payload) => ({ name, at: 0, payload });
const lastMessageOf = (program, history) =>
  findAdapter(program).lastMessage({ dir: '/none', worktree: '/none/tree', history });

function folderWith(files) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'said-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  writeFiles(dir, files);
  return dir;
}

test('any message comes out bounded, whole in its characters, and with nothing that a terminal obeys', () => {
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\x1b[2J', '\x9b', '🙂'.repeat(701)));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const message = tidyMessage(pieces.join('')) ?? '';
      expect(message.length).toBeLessThanOrEqual(MAX_MESSAGE_LENGTH);
      expect(message).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cs}]/u);
    }),
    { seed: 1 },
  );
  expect(tidyMessage(`Fixed. ${'x'.repeat(9000)} Not tested.`)).toMatch(
    /^Fixed\. x+\n\[…\]\nx+ Not tested\.$/,
  );
});

test("Claude Code's is found behind long results, errors, subagents and a conversation that is still empty", () => {
  const reply = (text, more = {}, model = 'claude') => ({
    type: 'assistant',
    message: { model, content: [{ type: 'text', text }] },
    ...more,
  });
  const dir = folderWith({
    'old.jsonl': `${jsonLines(
      reply('Looking.'),
      reply('I could not reproduce this.', { isSidechain: false }),
      { type: 'assistant', message: { content: [{ type: 'tool_use', input: {} }] } },
      {
        type: 'user',
        message: { content: [{ type: 'text', text: 'assistant' }, { text: 'x'.repeat(200_000) }] },
      },
      reply('A subagent.', { isSidechain: true }),
      reply('API Error: 529', { isApiErrorMessage: true }),
      reply('No response requested.', {}, '<synthetic>'),
    )}{"type":"assistant","mess`,
  });
  const start = (name) => event('SessionStart', { session_id: name, transcript_path: path.join(dir, name) });
  const stop = event('Stop', { last_assistant_message: 'From the hook.' });
  expect(lastMessageOf('claude', [start('old.jsonl'), stop, start('new.jsonl')])).toBe(
    'I could not reproduce this.',
  );
  expect(lastMessageOf('claude', [start('deleted.jsonl'), stop])).toBe('From the hook.');
  expect(lastMessageOf('claude', [start('new.jsonl')])).toBeUndefined();
});

test("Codex's outlasts turns that said nothing, and is not a sub-agent's or the user's", () => {
  const said = (role, text) => ({
    type: 'response_item',
    payload: { type: 'message', role, content: [{ text }] },
  });
  const recorded = fixture('codex/transcript.jsonl');
  const dir = folderWith({
    ended: recorded,
    cut: recorded + jsonLines(said('assistant', 'Half way.'), said('user', 'assistant')),
  });
  const prompt = (name, agent_id = null) =>
    event('UserPromptSubmit', { session_id: 's', transcript_path: path.join(dir, name), agent_id });
  expect(lastMessageOf('codex', [prompt('ended'), prompt('cut', 'helper')])).toBe('Done.');
  expect(lastMessageOf('codex', [prompt('cut')])).toBe('Half way.');
});

test("Gemini CLI's is its last reply with words in it", () => {
  const entry = (type, content) => ({ id: type, timestamp: '2026-12-26T00:00:00Z', type, content });
  const home = folderWith({
    'projects.json': JSON.stringify({ projects: { '/none/tree': 'tree' } }),
    'tmp/tree/chats/one.jsonl':
      fixture('gemini/chat.jsonl') + jsonLines(entry('gemini', ''), entry('error', '500')),
  });
  expect(lastMessageOf('gemini', [event('launch', { home })])).toBe('Done.');
});

test("opencode's comes through the plugin, and is not a subagent's, the user's or opencode's own", async () => {
  const dir = folderWith({ 'plugin.mjs': pluginSource, 'opencode-launch.json': '{"unset":[]}' });
  const { Muster } = await import(pathToFileURL(path.join(dir, 'plugin.mjs')).href);
  const hooks = await Muster({ client: { session: { get: async () => ({ data: {} }) } }, directory: dir });
  onTestFinished(hooks.dispose);
  await hooks['chat.message']({ sessionID: 'own' }, { parts: [] });
  const whole = { type: 'text', sessionID: 'own', time: { start: 1, end: 2 } };
  for (const part of [
    { ...whole, text: 'It is fixed.' },
    { ...whole, text: 'A subagent.', sessionID: 'child' },
    { ...whole, text: 'A thought.', type: 'reasoning' },
    { ...whole, text: 'Continue.', synthetic: true },
    { ...whole, text: 'The user.', time: undefined },
  ])
    await hooks.event({ event: { type: 'message.part.updated', properties: { part } } });
  expect(lastMessageOf('opencode', readEvents(dir))).toBe('It is fixed.');
});
