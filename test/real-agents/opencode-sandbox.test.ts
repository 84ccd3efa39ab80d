import { test } from 'vitest';
import { IS_SOAK } from '../support/sampling.ts';
import { chatCompletions } from './support/chat-completions.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

test.runIf(IS_SOAK)('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({
    program: 'opencode',
    dialect: chatCompletions,
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1' }),
    files: (url) => ({
      '.local/share/opencode/auth.json': '{"scripted": {"type": "api", "key": "made-up"}}',
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'scripted/usual',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1` },
            models: { usual: {} },
          },
        },
      }),
    }),
    run: (command) => `RUN<<${command}>>`,
    forks: false,
  }),
);
