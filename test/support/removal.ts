import fs from 'node:fs';
import { expect } from 'vitest';
import { listIfExists } from '../../src/base/files.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { undo } from '../../src/fleet/undo/undo.ts';

/** Kills one agent without `--force`, and fails unless that went through. */
export async function killOne(box, name) {
  const [result] = await killAgents(box.context(), { names: [name] });
  expect(result).toMatchObject({ killed: true, problem: undefined });
  return result;
}

/** Undoes the last removal, and gives the agent that came back. */
export async function undoWhole(box) {
  const { problems, restored } = await undo(box.context(), {});
  expect(problems).toEqual([]);
  return restored[0];
}

/** Deletes every object that no ref leads to. */
export function collectGarbage(box) {
  box.repo.git('reflog', 'expire', '--expire=now', '--all');
  box.repo.git('gc', '--prune=now');
}

/** The files and links at any depth of a folder. */
export const filesIn = (folder) =>
  fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());

/** A kill deletes in the background, so a walk of the data folder before this may meet a folder that then goes. */
export const untilTrashIsEmpty = (box) => expect.poll(() => listIfExists(box.paths.trash)).toEqual([]);
