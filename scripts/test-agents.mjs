// Runs test/real-agents against pinned versions of the real programs, cut off from the network.
// Usage: npm run test:agents [-- PROGRAM... [VITEST FLAGS]]
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isolation, readArguments, run } from './isolated-suite.mjs';

const PINNED = {
  acp: ['acpx', '0.19.1', 'acpx'],
  claude: ['@anthropic-ai/claude-code', '2.1.358'],
  codex: ['@openai/codex', '0.177.3'],
  gemini: ['@google/gemini-cli', '0.72.0'],
  'mcp-inspector': ['@modelcontextprotocol/inspector', '2.12.0'],
  opencode: ['opencode-ai', '1.19.5'],
};

const cache = path.resolve(
  process.env.MUSTER_TEST_PROGRAMS ||
    path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'muster-test-programs'),
);
const bin = path.join(cache, 'node_modules/.bin');

function isInstalled(program) {
  const [name, version, command = program] = PINNED[program];
  const manifest = path.join(cache, 'node_modules', name, 'package.json');
  if (!fs.existsSync(manifest) || !fs.existsSync(path.join(bin, command))) return false;
  return JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version;
}

function install(programs) {
  if (programs.length === 0) return;
  fs.mkdirSync(cache, { recursive: true });
  const packages = programs.map((program) => PINNED[program].slice(0, 2).join('@'));
  console.error(`Installing ${packages.join(', ')} in ${cache}`);
  run(['npm', 'install', `--prefix=${cache}`, '--save-exact', '--no-audit', '--no-fund', ...packages]);
}

const { wanted, flags } = readArguments([...Object.keys(PINNED), 'builtin']);
const isolated = isolation();
run([process.execPath, 'scripts/install-tools.mjs']);
install(wanted.filter((program) => program in PINNED && !isInstalled(program)));
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/real-agents/vitest.config.ts'];
const files = wanted.map((program) => `test/real-agents/${program}`);
run([...isolated, process.execPath, ...vitest, ...files, ...flags], {
  ...process.env,
  PATH: [bin, process.env.PATH].join(path.delimiter),
});
