import type { TaskState } from '../../../fleet/tasks/decide.ts';
import type { Tone } from '../ui/badge.tsx';

/** Each state's word and colour, from the furthest along to the least. */
export const STATES: Record<TaskState, { word: string; tone: Tone }> = {
  landed: { word: 'landed', tone: 'ok' },
  'needs-you': { word: 'needs you', tone: 'warn' },
  failed: { word: 'failed', tone: 'bad' },
  working: { word: 'working', tone: 'accent' },
  queued: { word: 'queued', tone: 'neutral' },
  blocked: { word: 'blocked', tone: 'neutral' },
  cancelled: { word: 'cancelled', tone: 'neutral' },
};
