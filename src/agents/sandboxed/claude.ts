import path from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import { readUsersFile, type SandboxPlan, type SandboxRequest } from './plan.ts';

const EXTENSIONS = [
  'CLAUDE.md',
  'rules',
  'agents',
  'commands',
  'skills',
  'hooks',
  'plugins',
  'output-styles',
];

const stateSchema = z.looseObject({
  projects: z.record(z.string(), z.object({ hasTrustDialogAccepted: z.boolean().optional() })).catch({}),
});

/** Keeps the account and this repository's trust. Other projects' history, and the MCP servers' keys, stay outside. */
function stateFor(checkout: string, text: string | undefined): string | undefined {
  const state = parseJson(stateSchema, text);
  if (!state) return undefined;
  const projects = { [checkout]: state.projects[checkout] };
  return JSON.stringify({ ...state, projects, mcpServers: undefined, githubRepoPaths: undefined });
}

export function claudeInSandbox({ folder, checkout, env }: SandboxRequest): SandboxPlan {
  const home = env.HOME ?? '/';
  const moved = env.CLAUDE_CONFIG_DIR && path.resolve(checkout, env.CLAUDE_CONFIG_DIR);
  const usual = (name: string) => path.join(moved || path.join(home, '.claude'), name);
  return {
    variables: [
      'ANTHROPIC_*',
      'CLAUDE_CODE_*',
      'DISABLE_*',
      'ENABLE_TOOL_SEARCH',
      'MAX_*_TOKENS',
      'BASH_*_MS',
      'MCP_*TIMEOUT',
    ],
    // An update could only be installed in the sandbox's own home folder.
    env: { CLAUDE_CONFIG_DIR: folder, DISABLE_AUTOUPDATER: '1' },
    copies: {
      '.claude.json': stateFor(checkout, readUsersFile(path.join(moved || home, '.claude.json'))),
      'settings.json': readUsersFile(usual('settings.json')),
    },
    readable: Object.fromEntries(EXTENSIONS.map((name) => [name, usual(name)])),
    // Its token lasts only hours, so it must be able to renew that.
    login: { name: '.credentials.json', file: usual('.credentials.json') },
    inHome: { '.claude': folder },
    reports: ['costs'],
  };
}
