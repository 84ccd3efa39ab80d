import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';

/** `agents` is undefined until the first update. With a `problem`, it is the last that was known. */
export type Fleet = { agents: AgentJson[] | undefined; problem?: Problem | undefined };

export const FleetContext = createContext<Fleet>({ agents: undefined });

/** The shell's one subscription. */
export const useFleet = () => useContext(FleetContext);
