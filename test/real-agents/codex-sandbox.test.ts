import { test } from 'vitest';
import { responses } from './support/responses.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

test('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({
    program: 'codex',
    dialect: responses,
    files: (url) => ({
      '.codex/auth.json': '{"auth_mode":"apikey","OPENAI_API_KEY":"made-up"}',
      '.codex/config.toml': `model_provider = "mock"\nmodel = "mock-model"\ncheck_for_update_on_startup = false
[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nrequires_openai_auth = true\nwire_api = "responses"\n`,
    }),
    run: (command) => `TOOL<<exec_command ${JSON.stringify({ cmd: command, yield_time_ms: 30_000 })}>>`,
  }));
