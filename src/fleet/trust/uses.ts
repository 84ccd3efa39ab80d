/** The settings that each kind of work makes use of. An untrusted edit to any other doesn't hold it up. */

/** Starting an agent's program again. */
export const LAUNCH_KEYS = ['setup', 'devCommand', 'agents'] as const;

/** Furnishing a worktree that no agent works in, and removing it. */
export const TRIAL_KEYS = ['copy', 'worktreeinclude', 'setup', 'teardown'] as const;

export const SPARE_KEYS = [...TRIAL_KEYS, 'worktreeRoot'] as const;
