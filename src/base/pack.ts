/**
 * A build of muster is one file, the pack, and an index of what is in it. A process opens the pack as it starts, and
 * reads every module and asset through that descriptor. An upgrade can therefore replace or delete the installed files
 * at any moment: the system keeps the old pack until its last process has ended, and then frees it.
 *
 * `scripts/build.mjs` writes this format. Nothing here may import a package, since this is what loads them.
 */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { compileFunction } from 'node:vm';

/** `id` is a digest of the build's content, and `builtAt` is in milliseconds since the epoch. */
export type BuildStamp = { id: string; version: string; builtAt: number };

type Index = { stamp: BuildStamp; pack: string; files: Record<string, [offset: number, length: number]> };

export type Build = {
  stamp: BuildStamp;
  read(name: string): Buffer;
  /** The packed files in a folder, by their paths within it. */
  folder(name: string): [string, Buffer][];
  /** The files that make a complete copy of this build, which runs by its `cli.js`. */
  installation(): [string, Buffer][];
};

export function openBuild(dir: string): Build {
  const indexFile = fs.readFileSync(path.join(dir, 'build.json'));
  const { stamp, pack, files }: Index = JSON.parse(indexFile.toString());
  const descriptor = fs.openSync(path.join(dir, pack), 'r');

  function readRange(position: number, length: number): Buffer {
    const content = Buffer.allocUnsafe(length);
    if (fs.readSync(descriptor, content, { position }) === length) return content;
    throw new Error(`${path.join(dir, pack)} is cut short. Install muster again.`);
  }

  function read(name: string): Buffer {
    const range = files[name];
    if (!range) throw new Error(`This build of muster has no ${name}.`);
    return readRange(...range);
  }

  return {
    stamp,
    read,
    folder: (name) =>
      Object.keys(files)
        .filter((file) => file.startsWith(`${name}/`))
        .map((file) => [file.slice(name.length + 1), read(file)]),
    installation: () => [
      ['cli.js', read('cli.js')],
      ['build.json', indexFile],
      [pack, readRange(0, fs.fstatSync(descriptor).size)],
      ['package.json', Buffer.from('{"type":"module"}')],
    ],
  };
}

/**
 * Runs the packed module `entry`, and returns its exports. The modules are CommonJS and lie side by side. Each is read
 * when it is first needed, and is given the build as `RUNNING_BUILD`.
 */
export function loadPacked<Exports>(build: Build, entry: string): Exports {
  const requireBuiltin = createRequire(import.meta.url);
  const modules = new Map<string, { exports: unknown }>();

  function load(specifier: string): unknown {
    if (!specifier.startsWith('./')) return requireBuiltin(specifier);
    const known = modules.get(specifier);
    if (known) return known.exports;
    const filename = `modules/${specifier.slice(2)}`;
    const parameters = ['module', 'exports', 'require', 'MODULE_URL', 'RUNNING_BUILD'];
    const module = { exports: {} };
    const run = compileFunction(build.read(filename).toString(), parameters, { filename });
    run(module, module.exports, load, import.meta.url, build);
    modules.set(specifier, module);
    return module.exports;
  }
  return load(`./${entry}`) as Exports;
}
