import { test } from 'vitest';
import { chatCompletions } from './support/chat-completions.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

test('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({
    program: 'builtin',
    dialect: chatCompletions,
    files: (url) => ({
      '.local/share/muster/keys.json': '{"version":1,"keys":{"deepseek":"made-up"}}',
      '.config/muster/config.yaml': `model: deepseek/mock\nproviders: {deepseek: "${url}"}`,
    }),
    run: (command) => `TOOL<<run_terminal ${JSON.stringify({ command })}>>`,
  }));
