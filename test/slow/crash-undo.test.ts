import { test } from 'vitest';
import { survivesCrashes } from '../support/crash-scenarios.ts';

test.for(['undo of a kill', 'undo of a checkpoint', 'undo of a checkpoint --kill', 'undo of a sync'])(
  '%s survives SIGKILL',
  async (name, { annotate }) => annotate(await survivesCrashes(name)),
);
