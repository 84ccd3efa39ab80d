import { linux } from './linux.ts';
import { macos } from './macos.ts';
import type { System } from './system.ts';

/** The system that muster is running on. */
export const system: System = process.platform === 'linux' ? linux : macos();
