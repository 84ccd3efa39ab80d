/** The settings that each kind of work makes use of. An untrusted edit to any other doesn't hold it up. */

/** The keys that starting an agent's program again uses. */
export const LAUNCH_KEYS = ['setup', 'devCommand', 'agents'] as const;

/** The keys that setting up and removing a trial worktree uses. */
export const TRIAL_KEYS = ['copy', 'worktreeinclude', 'setup', 'teardown'] as const;

export const SPARE_KEYS = [...TRIAL_KEYS, 'worktreeRoot'] as const;
