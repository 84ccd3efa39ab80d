import path from 'node:path';
import { settingsWithout } from './commented-json.ts';
import { readUsersFile, type SandboxPlan, type SandboxRequest } from './plan.ts';

const EXTENSIONS = ['GEMINI.md', 'agents', 'commands', 'skills', 'hooks', 'policies'];

export function geminiInSandbox({ folder, checkout, env }: SandboxRequest): SandboxPlan {
  const home = path.resolve(checkout, env.GEMINI_CLI_HOME || env.HOME || '/', '.gemini');
  const usual = (name: string) => path.join(home, name);
  const trusted = path.resolve(checkout, env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || usual('trustedFolders.json'));
  return {
    variables: [
      ...['GEMINI_API_KEY', 'GEMINI_MODEL', 'GEMINI_CLI_TRUST_WORKSPACE', 'GOOGLE_API_KEY', 'GOOGLE_GENAI_*'],
      ...['GOOGLE_*_BASE_URL', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION'],
    ],
    // Gemini CLI's own sandbox needs Docker, which is out of reach.
    env: { GEMINI_CLI_HOME: folder, GEMINI_SANDBOX: 'false', GEMINI_CLI_TRUSTED_FOLDERS_PATH: undefined },
    copies: {
      // The launch reads these two from outside, so neither is ever left as the agent had it.
      '.gemini/settings.json': settingsWithout('mcpServers', usual('settings.json')) ?? '{}',
      '.gemini/trustedFolders.json': readUsersFile(trusted) || '{}',
      '.gemini/google_accounts.json': readUsersFile(usual('google_accounts.json')),
      '.gemini/state.json': readUsersFile(usual('state.json')),
    },
    readable: Object.fromEntries(EXTENSIONS.map((name) => [`.gemini/${name}`, usual(name)])),
    login: { name: '.gemini/oauth_creds.json', file: usual('oauth_creds.json') },
    inHome: { '.gemini': path.join(folder, '.gemini') },
  };
}
