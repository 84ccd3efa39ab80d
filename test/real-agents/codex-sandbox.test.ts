import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { responses } from './support/responses.ts';
import { realSandbox } from './support/sandbox.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

const files = (url, settings = '') => ({
  '.codex/auth.json': '{"auth_mode":"apikey","OPENAI_API_KEY":"made-up"}',
  '.codex/config.toml': `model_provider = "mock"\nmodel = "mock-model"\ncheck_for_update_on_startup = false\n${settings}
[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nrequires_openai_auth = true\nwire_api = "responses"\n`,
});

const run = (command) => `TOOL<<exec_command ${JSON.stringify({ cmd: command, yield_time_ms: 30_000 })}>>`;

test('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({ program: 'codex', dialect: responses, files, run }));

test('the approval rules see its commands, and it still reads AGENTS.md', async () => {
  const box = await realSandbox({ dialect: responses, files: { 'AGENTS.md': 'Prefer tabs.\n' } });
  writeFiles(box.home, files(box.model.url, 'approval_policy = "on-request"\n'));
  await box.must('auto', '--background');
  const ann = await box.launch('ann', ['--sandbox', '--agents', 'codex', run('git push nowhere')]);
  await ann.until({ status: 'waiting', request: { action: { command: 'git push nowhere' } } });
  expect(JSON.stringify(box.model.requests)).toContain('Prefer tabs.');
  await box.must('stop', 'ann');
  await box.must('resume', 'ann');
  await ann.until('ready');
  await box.must('send', 'ann', run('npm publish'));
  await ann.until({ status: 'waiting', request: { action: { command: 'npm publish' } } });
});
