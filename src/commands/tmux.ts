import { type Define, examples } from './app.ts';

/** The test keeps the status from being added again each time that the file is loaded. */
const LINES = `# muster: who needs you, in the status bar. Keep these lines below any theme.
if-shell -F '#{m:*muster status*,#{status-right}}' '' {
  set-option -ga status-right ' #(muster status --all)'
  set-option -gF status-right-length '#{e|+:#{status-right-length},60}'
}
set-option -g status-interval 5
# The prefix, then N: go to the agent that has waited longest.
bind-key N run-shell -b 'muster next --all'
# The prefix, then A: all agents, in a popup.
bind-key A display-popup -EE -w 95% -h 90% -d '#{pane_current_path}' 'muster ls --watch --all'`;

export const define: Define = (command, { terminal }) => {
  command
    .description(
      'Print the lines for tmux.conf that add the status, a key for next and the cockpit in a popup. It edits nothing.',
    )
    .action(() => terminal.print([LINES]));
  examples(
    command,
    'muster tmux >> ~/.tmux.conf',
    'muster tmux | tmux source-file -    # only until tmux ends',
  );
};
