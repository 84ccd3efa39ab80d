import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { bootCommand, buildForHosts } from '../../../src/hosts/transport/build.ts';
import { sandbox } from '../../support/sandbox.ts';

const INSTALLATION = '0123456789ab';

function host() {
  const box = sandbox();
  const [file, ...args] = bootCommand(INSTALLATION);
  const dir = path.join(box.home, '.local/share/muster-host', INSTALLATION, 'builds');
  return {
    dir,
    build: buildForHosts(),
    boot: (input) => execa(file, args, { env: box.env, extendEnv: false, input, reject: false }),
    builds: () => (fs.existsSync(dir) ? fs.readdirSync(dir) : []),
  };
}

test('a host asks for the build once, and deletes one that has long gone unused', async () => {
  const { dir, build, boot, builds } = host();
  fs.mkdirSync(path.join(dir, 'old'), { recursive: true });
  fs.utimesSync(path.join(dir, 'old'), 0, 0);
  expect((await boot(`${build.pack()}\n`)).stdout).toMatch(/"build".*"ready"/s);
  expect((await boot('')).stdout).toMatch(/^(?!.*"build").*"ready"/s);
  expect(builds()).toEqual([build.id]);
});

test('a copy that is altered or cut short is neither run nor kept', async () => {
  const { build, boot, builds } = host();
  const files = JSON.parse(gunzipSync(Buffer.from(build.pack(), 'base64')));
  files[0][1] = 'AAAA';
  expect(await boot(`${gzipSync(JSON.stringify(files), { level: 1 }).toString('base64')}\n`)).toMatchObject({
    exitCode: 1,
    stderr: 'the copy of muster arrived damaged',
  });
  expect(await boot(build.pack().slice(0, 1000))).toMatchObject({
    exitCode: 1,
    stderr: 'the copy of muster was cut short',
  });
  expect(builds()).toEqual([]);
});
