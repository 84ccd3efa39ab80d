import { defineAnswer } from './approve-deny.ts';

export const define = defineAnswer('approve', 'Approved');
