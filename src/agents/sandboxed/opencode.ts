import path from 'node:path';
import { settingsWithout } from './commented-json.ts';
import type { SandboxPlan, SandboxRequest } from './plan.ts';

const EXTENSIONS = ['AGENTS.md', 'agent', 'agents', 'command', 'commands', 'skill', 'skills', 'themes'];

const PROVIDER_KEYS = ['OPENCODE', 'ANTHROPIC', 'OPENAI', 'GEMINI', 'OPENROUTER', 'DEEPSEEK'];

/** Left to itself, opencode asks only about paths outside the worktree, which the sandbox guards, and about no command. */
const ALWAYS_ASK = JSON.stringify({ permission: { bash: 'ask', edit: 'ask', external_directory: 'allow' } });

export function opencodeInSandbox({ folder, checkout, env }: SandboxRequest): SandboxPlan {
  const usual = (chosen: string | undefined, inHome: string, name: string) =>
    path.join(chosen || path.join(env.HOME ?? '/', inHome), 'opencode', name);
  const config = (name: string) => usual(env.XDG_CONFIG_HOME, '.config', name);
  const chosen = env.OPENCODE_CONFIG && settingsWithout('mcp', path.resolve(checkout, env.OPENCODE_CONFIG));
  const copies = {
    'config/opencode.json': settingsWithout('mcp', config('opencode.json')),
    'config/opencode.jsonc': settingsWithout('mcp', config('opencode.jsonc')),
    'chosen.json': chosen,
  };
  const named = [
    ...Object.values(copies)
      .join('')
      .matchAll(/\{env:(\w+)\}/g),
  ].flatMap(([, name]) => name ?? []);
  return {
    variables: [
      ...['OPENCODE_DISABLE_*', 'OPENCODE_EXPERIMENTAL*', 'OPENCODE_PERMISSION'],
      ...PROVIDER_KEYS.map((provider) => `${provider}_API_KEY`),
      ...named,
    ],
    env: {
      OPENCODE_CONFIG: chosen ? path.join(folder, 'chosen.json') : undefined,
      // An update could only be installed in the sandbox's own home folder.
      OPENCODE_DISABLE_AUTOUPDATE: '1',
    },
    // opencode reads config.json first, so what the user's files and the project's say overrides it.
    copies: { 'config/config.json': ALWAYS_ASK, ...copies },
    readable: Object.fromEntries(EXTENSIONS.map((name) => [`config/${name}`, config(name)])),
    login: { name: 'auth.json', file: usual(env.XDG_DATA_HOME, '.local/share', 'auth.json') },
    inHome: { '.config/opencode': path.join(folder, 'config'), '.local/share/opencode': folder },
    reports: ['opencode-launch.json'],
    inbox: 'inbox',
  };
}
