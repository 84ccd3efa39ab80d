import { stringify } from 'yaml';
import type { PROJECT_KEYS } from './schema.ts';

type Entry = { key: keyof typeof PROJECT_KEYS; about: string[]; example: unknown };

/** What `muster init` writes, in this order. A key with no value is shown by its example, commented out. */
export const TEMPLATE: Entry[] = [
  {
    key: 'devCommand',
    about: [
      "A shell command that starts a dev server in each agent's worktree.",
      "The server must listen on the agent's own port: $PORT here, and PORT in its environment.",
    ],
    example: 'npm run dev -- --port $PORT',
  },
  { key: 'portRange', about: ['The ports that dev servers may be given.'], example: '3000-4000' },
  {
    key: 'ports',
    about: ['Further ports for each agent, given as PORT_API and PORT_DB.'],
    example: ['api', 'db'],
  },
  {
    key: 'copy',
    about: ['Ignored files to copy into each worktree. They are never committed.'],
    example: ['.env'],
  },
  {
    key: 'setup',
    about: ['Runs in each new worktree, before the program and the dev server.'],
    example: 'npm ci',
  },
  { key: 'teardown', about: ['Runs in a worktree before it is removed.'], example: 'docker compose down' },
  {
    key: 'check',
    about: ['What work must pass before it lands. It runs in a fresh worktree, after copy and setup.'],
    example: { test: 'npm test', lint: { command: 'npm run lint', timeout: '2m' } },
  },
  { key: 'checkTimeout', about: ['For a check with no timeout of its own.'], example: '10m' },
  {
    key: 'reviewer',
    about: [
      'A model, or a command such as claude -p, that chooses among attempts that the tests leave tied.',
    ],
    example: { model: 'ollama/qwen3' },
  },
  {
    key: 'commitMessage',
    about: [
      'A model, or a command, that writes commit messages from the task, the diff and your recent ones.',
    ],
    example: { model: 'ollama/qwen3' },
  },
  { key: 'squash', about: ["Lands each agent's work as one commit."], example: true },
  {
    key: 'sandbox',
    about: ['Runs each agent, and every check of its work, in a sandbox. It needs Linux and bubblewrap.'],
    example: true,
  },
  { key: 'maxRunning', about: ['How many agents may work at once. Further ones are queued.'], example: 4 },
  { key: 'team', about: ['How many workers one chat may have at once.'], example: { maxWorkers: 4 } },
  {
    key: 'defaultAgents',
    about: ['What `muster prompt` starts without --agents. The default is one claude, or else one builtin.'],
    example: 'claude:2,codex',
  },
  {
    key: 'agents',
    about: [
      'Your own names for programs, to use in --agents.',
      'A command with no "{prompt}" or "{promptFile}" gets the prompt as its last argument.',
    ],
    example: { fast: { command: ['aider', '--message-file', '{promptFile}'] } },
  },
  {
    key: 'worktreeRoot',
    about: ["Where worktrees go. The default is muster's data folder."],
    example: '../worktrees',
  },
  { key: 'branchName', about: ["The name of an agent's branch."], example: 'agents/{name}-{slug}' },
  {
    key: 'notify',
    about: ['Runs, in place of the bell, when an agent that muster is watching waits, finishes or dies.'],
    example: 'notify-send muster "$MUSTER_MESSAGE"',
  },
  {
    key: 'pool',
    about: ['How many spare worktrees to keep ready, so that agents start at once.'],
    example: 4,
  },
  {
    key: 'setupInputs',
    about: ["A spare's setup is run again if one of these differs. The default is manifests and lock files."],
    example: ['package-lock.json'],
  },
  {
    key: 'model',
    about: ["The built-in agent's model. `muster models` lists them."],
    example: 'ollama/qwen3',
  },
  {
    key: 'budget',
    about: ["Limits on one turn of the built-in agent's: model calls, tokens and dollars."],
    example: { steps: 100, cost: 2 },
  },
  {
    key: 'autoCompact',
    about: ['When the built-in agent summarises its conversation to make room.'],
    example: { threshold: '90%' },
  },
  {
    key: 'keepDays',
    about: ['How many days the snapshots and other files of killed agents are kept.'],
    example: 30,
  },
];

const HEADING = '# Settings for muster. Every key is optional; remove the # before one to set it.';

export function renderTemplate(values: Record<string, unknown>): string {
  const comment = (line: string) => `# ${line}`;
  const blocks = TEMPLATE.map(({ key, about, example }) => {
    const setting = stringify({ [key]: values[key] ?? example }, { lineWidth: 0 }).slice(0, -1);
    const lines = values[key] === undefined ? setting.split('\n').map(comment) : [setting];
    return [...about.map(comment), ...lines].join('\n');
  });
  return `${[HEADING, ...blocks].join('\n\n')}\n`;
}
