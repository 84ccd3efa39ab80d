import type { BaseRuntime } from './base/runtime.ts';
import type { TeamKit } from './tools/tool.ts';

/** Everything that a front end hands to the coder. */
export type CoderRuntime = BaseRuntime & {
  /**
   * Gives a conversation the tools to lead workers. It is handed in because the coder can't import the fleet. It is
   * absent outside a repository, and when the coder is itself an agent of the fleet.
   */
  team?: ((conversation: string) => Promise<TeamKit>) | undefined;
};
