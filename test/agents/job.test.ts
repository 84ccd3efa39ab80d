import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { jobFile, prepareJob, readJobProgress } from '../../src/agents/job.ts';
import { anyText, fileName } from '../support/arbitraries.ts';
import { sandbox } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

// /bin/sh is dash on Debian, and bash in POSIX mode on macOS and Fedora.
describe.each([['dash'], ['bash', '--posix']])('the launcher under %s', (shell, ...flags) => {
  function launcher(context) {
    const executable = needs(context, shell);
    const box = sandbox();
    const slot = { dir: path.join(box.root, 'meta data'), agentId: 'id', role: 'agent' };
    const launch = (job) => {
      const [, ...args] = prepareJob(slot, { cwd: box.root, env: {}, ...job }).argv;
      // With `clean`, it stays in this shell rather than start again in /bin/sh.
      return spawnSync(executable, [...flags, ...args, 'clean'], { env: {}, encoding: 'utf8' });
    };
    return { box, slot, launch };
  }

  test('passes arguments exactly, in any locale', (context) => {
    const { launch } = launcher(context);
    const property = fc.property(fc.array(anyText), fc.constantFrom('C', 'C.UTF-8'), (words, LC_ALL) => {
      const { stdout } = launch({ argv: ['/usr/bin/printf', '%s\\0', 'first', ...words], env: { LC_ALL } });
      expect(stdout.split('\0').slice(1, -1)).toEqual(words);
    });
    fc.assert(property, { numRuns: 60 });
  });

  test('passes a long text of many lines exactly, and the field after it', (context) => {
    const text = `${'naïve \\ line\n'.repeat(7000)}\n`;
    const { stdout } = launcher(context).launch({ argv: ['/usr/bin/printf', '%s|%s', text, 'next'] });
    expect(stdout).toBe(`${text}|next`);
  });

  test('passes variables exactly, also those that a shell has no name for', (context) => {
    const { launch } = launcher(context);
    const name = fc.constantFrom('A', 'b_2', 'my.key', 'x-y', 'IFS', 'PATH', 'HOME', 'CDPATH', 'ENV');
    const property = fc.property(fc.dictionary(name, anyText), (env) => {
      const { stdout } = launch({ argv: ['/usr/bin/env', '-0'], env });
      const expected = Object.entries(env).map((entry) => entry.join('='));
      expect(stdout.split('\0')).toEqual(expect.arrayContaining(expected));
    });
    fc.assert(property, { numRuns: 60 });
  });

  test('starts in the folder, whatever its name', (context) => {
    const { box, launch } = launcher(context);
    const property = fc.property(fileName, (name) => {
      const cwd = path.join(box.root, 'in', name);
      fs.mkdirSync(cwd, { recursive: true });
      expect(launch({ argv: ['/bin/pwd'], cwd }).stdout).toBe(`${cwd}\n`);
    });
    fc.assert(property, { numRuns: 30 });
  });

  test('records the exit code and the output, and deletes the job with its secrets', (context) => {
    const { slot, launch } = launcher(context);
    const log = jobFile(slot, 'log');
    launch({ argv: ['/bin/sh', '-c', 'echo out; echo err >&2; exit 7'], env: { KEY: 'secret' }, log });
    expect(readJobProgress(slot)).toMatchObject({ startedAt: expect.any(Number), exitCode: 7 });
    expect(fs.readFileSync(log, 'utf8')).toBe('out\nerr\n');
    expect(fs.existsSync(jobFile(slot, 'job'))).toBe(false);
  });

  test('runs nothing if the folder is gone', (context) => {
    const { box, slot, launch } = launcher(context);
    expect(launch({ argv: ['/bin/echo', 'ran'], cwd: path.join(box.root, 'gone') }).stdout).toBe('');
    expect(readJobProgress(slot)).toMatchObject({ startedAt: undefined, exitCode: 126 });
  });
});
