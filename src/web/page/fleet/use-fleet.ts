import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';

/** `agents` is undefined until the first update. With a `problem`, it is the last that was known. */
export type Fleet = { agents: AgentJson[] | undefined; problem?: Problem | undefined };

export const FleetContext = createContext<Fleet>({ agents: undefined });

/** Gives the fleet from the one subscription that `app.tsx` holds for all views. */
export const useFleet = () => useContext(FleetContext);
