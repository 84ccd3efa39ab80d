import { test } from 'vitest';
import { anthropic } from './support/anthropic.ts';
import { checkSandboxedCycle } from './support/sandboxed-cycle.ts';

test('two sandboxed agents log in, commit, resume and land', () =>
  checkSandboxedCycle({
    program: 'claude',
    args: ['--permission-mode', 'manual'],
    dialect: anthropic,
    env: (url) => ({ ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }),
    files: () => ({
      '.claude.json': '{"hasCompletedOnboarding":true}',
      '.claude/settings.json': '{}',
      '.claude/.credentials.json': JSON.stringify({
        claudeAiOauth: {
          accessToken: 'made-up',
          refreshToken: 'made-up',
          expiresAt: Date.now() + 86_400_000,
          scopes: ['user:inference'],
        },
      }),
    }),
    run: (command) => `RUN<<${command}>>`,
  }));
