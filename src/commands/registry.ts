import type { Entry } from './app.ts';

/** Every command, grouped by its heading in the help. */
export const COMMAND_GROUPS: Record<string, Entry[]> = {
  'Start and steer': [
    {
      name: 'prompt',
      aliases: ['p', 'pro'],
      summary: 'Start agents on a task',
      asksForTrust: true,
      load: () => import('./prompt.ts'),
    },
    {
      name: 'fork',
      summary: "Start another attempt from an agent's work",
      asksForTrust: true,
      load: () => import('./fork.ts'),
    },
    {
      name: 'adopt',
      summary: 'Start an agent in a worktree of yours',
      asksForTrust: true,
      load: () => import('./adopt.ts'),
    },
    { name: 'send', summary: 'Send a message to one agent', load: () => import('./send.ts') },
    {
      name: 'broadcast',
      aliases: ['b'],
      summary: 'Send a message to every agent',
      load: () => import('./broadcast.ts'),
    },
    {
      name: 'run',
      aliases: ['r'],
      summary: 'Run a shell command in every worktree',
      load: () => import('./run.ts'),
    },
    { name: 'approve', summary: 'Say yes to what an agent is asking', load: () => import('./approve.ts') },
    { name: 'deny', summary: 'Say no to what an agent is asking', load: () => import('./deny.ts') },
    {
      name: 'answer',
      summary: "Answer an agent's question with a choice",
      load: () => import('./answer.ts'),
    },
    {
      name: 'auto',
      aliases: ['a'],
      summary: "Answer agents' requests by your rules",
      load: () => import('./auto.ts'),
    },
    { name: 'wait', summary: 'Wait until agents have finished their turns', load: () => import('./wait.ts') },
    { name: 'attach', summary: "Open an agent's terminal", load: () => import('./attach.ts') },
    { name: 'next', summary: 'Go to the agent that has waited longest', load: () => import('./next.ts') },
  ],
  Look: [
    {
      name: 'ls',
      aliases: ['l'],
      summary: 'List agents, with their status and changes',
      load: () => import('./ls.ts'),
    },
    {
      name: 'status',
      summary: 'Count the agents that need you, in one line',
      load: () => import('./status.ts'),
    },
    {
      name: 'tasks',
      summary: 'List the tasks of a backlog, or retry or cancel one',
      asksForTrust: true,
      load: () => import('./tasks.ts'),
    },
    {
      name: 'logs',
      summary: "Print an agent's output, or its dev server's",
      load: () => import('./logs.ts'),
    },
    { name: 'diff', summary: "Show all of an agent's work", load: () => import('./diff.ts') },
    { name: 'web', summary: 'Review and steer the fleet in a browser', load: () => import('./web.ts') },
    { name: 'open', summary: "Open an agent's worktree in your editor", load: () => import('./open.ts') },
    { name: 'shell', summary: "Open a shell in an agent's worktree", load: () => import('./shell.ts') },
    { name: 'path', summary: "Print the path of an agent's worktree", load: () => import('./path.ts') },
  ],
  Land: [
    {
      name: 'compare',
      summary: 'Check and rank the attempts at a task',
      asksForTrust: true,
      load: () => import('./compare.ts'),
    },
    {
      name: 'pick',
      summary: 'Land the best attempt, and kill the others',
      asksForTrust: true,
      load: () => import('./pick.ts'),
    },
    {
      name: 'sync',
      summary: 'Bring agents up to date with their base branch',
      asksForTrust: true,
      load: () => import('./sync.ts'),
    },
    { name: 'conflicts', summary: 'Show whose work would conflict', load: () => import('./conflicts.ts') },
    {
      name: 'checkpoint',
      aliases: ['c'],
      summary: "Land an agent's work on your branch",
      asksForTrust: true,
      load: () => import('./checkpoint.ts'),
    },
    { name: 'pr', summary: "Push an agent's branch and open a pull request", load: () => import('./pr.ts') },
  ],
  'Clean up and recover': [
    { name: 'stop', summary: "End agents' processes, and keep their work", load: () => import('./stop.ts') },
    {
      name: 'resume',
      summary: 'Start stopped and exited agents again',
      asksForTrust: true,
      load: () => import('./resume.ts'),
    },
    {
      name: 'prune',
      summary: 'Remove agents whose work has landed',
      asksForTrust: true,
      load: () => import('./prune.ts'),
    },
    {
      name: 'history',
      summary: 'List what muster did in this repository',
      load: () => import('./history.ts'),
    },
    {
      name: 'undo',
      summary: 'Reverse a kill, checkpoint, sync, prune or reset',
      load: () => import('./undo.ts'),
    },
    { name: 'doctor', summary: 'Find and repair what is out of order', load: () => import('./doctor.ts') },
    {
      name: 'service',
      summary: 'Look at the background service, or stop it',
      load: () => import('./service.ts'),
    },
    { name: 'import-uzi', summary: "Adopt Uzi's agents", load: () => import('./import-uzi.ts') },
    {
      name: 'kill',
      aliases: ['k'],
      summary: 'Remove agents, saving their unlanded work',
      asksForTrust: true,
      load: () => import('./kill.ts'),
    },
    {
      name: 'reset',
      aliases: ['re'],
      summary: 'Kill every agent of every repository',
      asksForTrust: true,
      load: () => import('./reset.ts'),
    },
  ],
  'Built-in agent': [
    { name: 'models', summary: 'List the models that it can use', load: () => import('./models.ts') },
    { name: 'key', summary: "Store a provider's API key", load: () => import('./key.ts') },
    { name: 'chat', summary: 'Talk with the built-in agent', load: () => import('./chat.ts') },
    { name: 'ask', summary: 'Give the built-in agent one query', load: () => import('./ask.ts') },
    { name: 'acp', summary: 'Serve the built-in agent to an editor', load: () => import('./acp.ts') },
    { name: 'mcp', summary: 'Serve the fleet and the agent over MCP', load: () => import('./mcp.ts') },
  ],
  'Set up': [
    {
      name: 'warm',
      summary: 'Keep spare worktrees ready',
      asksForTrust: true,
      load: () => import('./warm.ts'),
    },
    { name: 'init', summary: 'Write a muster.yaml for this project', load: () => import('./init.ts') },
    {
      name: 'trust',
      summary: "Allow this project's commands to run",
      asksForTrust: true,
      load: () => import('./trust.ts'),
    },
    { name: 'tmux', summary: 'Print lines for tmux.conf', load: () => import('./tmux.ts') },
    {
      name: 'completion',
      summary: 'Print a completion script for bash, zsh or fish',
      load: async () => ({ define: (await import('./completion.ts')).completing(findCommand) }),
    },
  ],
};

export const COMMANDS = Object.values(COMMAND_GROUPS).flat();

export function findCommand(word: string | undefined): Entry | undefined {
  return COMMANDS.find(({ name, aliases }) => [name, ...(aliases ?? [])].includes(word ?? ''));
}
