import { test } from 'vitest';
import { survivesCrashes } from '../support/crash-scenarios.ts';

test.for(['pick', 'checkpoint --all', 'prune'])('%s survives SIGKILL', async (name, { annotate }) =>
  annotate(await survivesCrashes(name)),
);
