import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import type { FleetView } from '../../api/fleet.ts';

/** `agents` is undefined until the first update. With a `problem`, it is the last that was known. */
export type Fleet = Pick<FleetView, 'auto' | 'backgroundProblems'> & {
  agents: FleetView['agents'] | undefined;
  problem?: Problem | undefined;
};

export const NO_FLEET: Fleet = { agents: undefined, auto: [], backgroundProblems: [] };

export const FleetContext = createContext(NO_FLEET);

/** Gives the fleet from the one subscription that `app.tsx` holds for all views. */
export const useFleet = () => useContext(FleetContext);
