/** Packs this build of muster for a host, and gives the command that starts it there. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deflateSync, gzipSync } from 'node:zlib';
import { distDir, HOST_WORD } from '../../base/self.ts';
import type { Context } from '../../fleet/context.ts';
import type { Argv } from '../machines/machine.ts';
import boot from './boot.js?raw';

/** `id` is a hash of the build's files, which the host checks once it has written them. */
type Build = { id: string; pack(): string };

const hash = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

function readBuild(dir: string): Build {
  const names = fs
    .readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('web/') && fs.statSync(path.join(dir, name)).isFile());
  const files = names.sort().map((name): [string, Buffer] => [name, fs.readFileSync(path.join(dir, name))]);
  files.push(['package.json', Buffer.from('{"type":"module"}')]);
  let packed: string | undefined;
  return {
    id: hash(JSON.stringify(files.map(([name, content]) => [name, hash(content)]))).slice(0, 32),
    pack() {
      packed ??= gzipSync(
        JSON.stringify(files.map(([name, content]) => [name, content.toString('base64')])),
        { level: 1 },
      ).toString('base64');
      return packed;
    },
  };
}

let build: Build | undefined;

/** The build is read only once, so that an upgrade during a command can't send a host the other version. */
export function buildOf({ self }: Context): Build {
  build ??= readBuild(distDir(self));
  return build;
}

/**
 * The command that runs boot.js on a host. The script is in base64, so that the host's shell can't misread
 * any of it.
 */
export function bootCommand(ctx: Context, installation: string): Argv {
  const script = `eval(require("zlib").inflateSync(Buffer.from("${deflateSync(boot).toString('base64')}","base64"))+"")`;
  return ['node', '-e', script, installation, buildOf(ctx).id, HOST_WORD];
}
