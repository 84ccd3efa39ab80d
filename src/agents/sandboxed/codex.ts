import path from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import { readUsersFile, type SandboxPlan, type SandboxRequest } from './plan.ts';

const EXTENSIONS = ['AGENTS.md', 'prompts', 'rules', 'hooks.json'];

const SANDBOX_FLAG =
  /^(-s|--sandbox|--yolo|--dangerously-bypass-approvals)|\b(sandbox_mode|default_permissions)\s*=/;

/** Leaves out the MCP servers, whose settings tend to hold the keys of other services. */
function withoutServers(config: string): string {
  const tables = config.split(/^(?=[ \t]*\[+[ \t]*\w.*\][ \t]*(?:#.*)?$)/m);
  return tables.filter((table) => !/^\s*\[\s*mcp_servers\b/.test(table)).join('');
}

const loginSchema = z.looseObject({ tokens: z.looseObject({}).nullish() });

/** Codex saves a login by renaming a file, which it can't do to one that is mounted. Its token lasts for days. */
function unrenewable(text: string | undefined): string | undefined {
  const login = parseJson(loginSchema, text);
  return (
    login && JSON.stringify({ ...login, tokens: login.tokens && { ...login.tokens, refresh_token: '' } })
  );
}

export function codexInSandbox({ folder, checkout, env, own }: SandboxRequest): SandboxPlan {
  const home = path.resolve(checkout, env.CODEX_HOME || path.join(env.HOME ?? '/', '.codex'));
  const usual = (name: string) => path.join(home, name);
  const config = withoutServers(readUsersFile(usual('config.toml')) ?? '');
  const providerKeys = [...config.matchAll(/\benv_key\s*=\s*["'](\w+)["']/g)].flatMap(
    ([, name]) => name ?? [],
  );
  const hasChosen = [...own, ...config.split('\n')].some((text) =>
    SANDBOX_FLAG.test(text.replace(/^\s*#.*/, '')),
  );
  return {
    variables: [
      'OPENAI_API_KEY',
      'OPENAI_BASE_URL',
      'CODEX_API_KEY',
      'CODEX_CA_CERTIFICATE',
      ...providerKeys,
    ],
    env: { CODEX_HOME: folder },
    // Codex's own sandbox can't commit in a worktree, and for root it can't start inside another.
    args: hasChosen ? [] : ['--sandbox=danger-full-access'],
    copies: { 'config.toml': config },
    readable: Object.fromEntries(EXTENSIONS.map((name) => [name, usual(name)])),
    login: { name: 'auth.json', content: unrenewable(readUsersFile(usual('auth.json'))) },
    usualName: '.codex',
  };
}
