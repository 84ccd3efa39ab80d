import path from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import { readUsersFile, type SandboxPlan, type SandboxRequest } from './plan.ts';

const EXTENSIONS = ['AGENTS.md', 'prompts', 'rules', 'hooks.json'];

const SANDBOX_FLAG =
  /^(-s|--sandbox|--yolo|--dangerously-bypass-approvals)|\b(sandbox_mode|default_permissions)\s*=/;

const APPROVAL_FLAG =
  /^(-a|--ask-for-approval|--approve-for-me|--yolo|--dangerously-bypass-approvals)|\bapproval_policy\s*=/;
const NEVER_ASKS = /^\s*approval_policy\s*=\s*["']never["']/m;
const ASKS_ON_REQUEST = /^[ \t]*approval_policy\s*=\s*["']on-\w+["'].*$/gm;

/**
 * Has Codex ask before every command and edit, so that the approval rules see them. It refuses this policy as a flag or
 * a setting, and a project marked as untrusted would lose its AGENTS.md, so the policy is given as a requirement.
 */
const ALWAYS_ASK = {
  file: '/etc/codex/requirements.toml',
  content: 'allowed_approval_policies = ["untrusted"]\n',
};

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
  const asks = !NEVER_ASKS.test(config) && !own.some((word) => APPROVAL_FLAG.test(word));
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
    copies: { 'config.toml': asks ? config.replace(ASKS_ON_REQUEST, '') : config },
    systemSettings: asks ? ALWAYS_ASK : undefined,
    readable: Object.fromEntries(EXTENSIONS.map((name) => [name, usual(name)])),
    login: { name: 'auth.json', content: unrenewable(readUsersFile(usual('auth.json'))) },
    inHome: { '.codex': folder },
  };
}
