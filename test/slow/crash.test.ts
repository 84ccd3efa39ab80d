import { test } from 'vitest';
import { survivesCrashes } from '../support/crash-scenarios.ts';

test.for(['prompt', 'checkpoint', 'kill', 'sync'])('%s survives SIGKILL', async (name, { annotate }) =>
  annotate(await survivesCrashes(name)),
);
