import { test } from 'vitest';
import { IS_SOAK } from '../support/sampling.ts';
import { geminiApi } from './support/gemini-api.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

test.runIf(IS_SOAK)('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({
    program: 'gemini',
    args: ['--model', 'gemini-2.5-flash'],
    dialect: geminiApi,
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'made-up', COLORTERM: 'truecolor' }),
    files: () => ({
      '.gemini/settings.json': '{"security": {"auth": {"selectedType": "gemini-api-key"}}} // mine',
      '.gemini/trustedFolders.json': '{"/": "TRUST_FOLDER"}',
    }),
    run: (command) => `RUN<<${command}>>`,
    forks: false,
  }),
);
