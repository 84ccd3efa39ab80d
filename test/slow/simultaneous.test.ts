import fs from 'node:fs';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { INTERRUPTED_WRITER } from '../support/interrupted-writer.ts';
import { sandbox } from '../support/sandbox.ts';
import { sourceScript } from '../support/source-script.ts';

test("fifty commands, ten at a time and after a dead process's lock, give fifty distinct agents", async () => {
  const box = sandbox({ config: 'devCommand: exec idle\nportRange: 21000-21099\n' });
  await sourceScript(box, INTERRUPTED_WRITER)('SIGKILL');
  expect(fs.readdirSync(`${box.paths.state}.lock`)).toHaveLength(1);

  const start = () => box.json(['prompt', '--agents=idle', 'a task']);
  const started = (await pLimit(10).map(Array.from({ length: 50 }), start)).flat();

  const records = Object.values(box.state().agents);
  for (const field of ['name', 'port', 'batch', 'branch_name', 'worktree_path'])
    expect(new Set(records.map((record) => record[field])).size, field).toBe(50);
  expect(records.filter(({ phase, port }) => phase !== 'live' || port < 21000 || port > 21099)).toEqual([]);
  expect(box.sessions().sort()).toEqual(started.map(({ session }) => session).sort());
}, 180_000);
