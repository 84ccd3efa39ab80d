/** Packs this build of muster for a host, and gives the command that starts it there. */
import { createHash } from 'node:crypto';
import { deflateSync, gzipSync } from 'node:zlib';
import { runningBuild } from '../../base/build.ts';
import { HOST_WORD } from '../../base/self.ts';
import type { Argv } from '../machines/machine.ts';
import boot from './boot.js?raw';

/** `id` is a hash of the build's files, which the host checks once it has written them. */
type Build = { id: string; pack(): string };

const hash = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

function readBuild(): Build {
  const files = runningBuild().installation();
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

export function buildForHosts(): Build {
  build ??= readBuild();
  return build;
}

/**
 * The command that runs boot.js on a host. The script is in base64, so that the host's shell can't misread
 * any of it.
 */
export function bootCommand(installation: string): Argv {
  const script = `eval(require("zlib").inflateSync(Buffer.from("${deflateSync(boot).toString('base64')}","base64"))+"")`;
  return ['node', '-e', script, installation, buildForHosts().id, HOST_WORD];
}
