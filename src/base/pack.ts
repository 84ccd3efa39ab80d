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
import { Script } from 'node:vm';

/** `id` is a digest of the build's content, and `builtAt` is in milliseconds since the epoch. */
export type BuildStamp = { id: string; version: string; builtAt: number };

/** The Node program that made the pack's bytecode: its version, and the size of its file. */
type Compiler = { version: string; bytes: number };

type Index = {
  stamp: BuildStamp;
  pack: string;
  compiledBy: Compiler;
  files: Record<string, [offset: number, length: number]>;
};

export type Build = {
  stamp: BuildStamp;
  read(name: string): Buffer;
  /** A module's bytecode, if the pack has it and it suits this Node. It saves compiling the source. */
  bytecode(name: string): Buffer | undefined;
  /** The packed files in a folder, by their paths within it. */
  folder(name: string): [string, Buffer][];
  /** The files that make a complete copy of this build, which runs by its `cli.js`. */
  installation(): [string, Buffer][];
};

/** V8 checks only its own version and flags, and may crash on bytecode from another system's build of that version. */
function fitsThisNode({ version, bytes }: Compiler): boolean {
  return (
    version === process.version && fs.statSync(process.execPath, { throwIfNoEntry: false })?.size === bytes
  );
}

export function openBuild(dir: string): Build {
  const indexFile = fs.readFileSync(path.join(dir, 'build.json'));
  const { stamp, pack, compiledBy, files }: Index = JSON.parse(indexFile.toString());
  const descriptor = fs.openSync(path.join(dir, pack), 'r');

  const usesBytecode = fitsThisNode(compiledBy);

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
    bytecode: (name) => (usesBytecode && files[`${name}.bytecode`] ? read(`${name}.bytecode`) : undefined),
    folder: (name) =>
      Object.keys(files)
        .filter((file) => file.startsWith(`${name}/`))
        .map((file) => [file.slice(name.length + 1), read(file)]),
    installation: () => [
      ['cli.js', read('cli.js')],
      ['build.json', indexFile],
      [pack, readRange(0, fs.fstatSync(descriptor).size)],
      ['package.json', Buffer.from('{"type":"commonjs"}')],
    ],
  };
}

/**
 * Runs the packed module `entry`, and returns its exports. The modules lie side by side, each a function around
 * CommonJS code. Each is read when it is first needed, and is given the build as `RUNNING_BUILD`.
 */
export function loadPacked<Exports>(build: Build, entry: string): Exports {
  const requireBuiltin = createRequire(import.meta.url);
  const modules = new Map<string, { exports: unknown }>();

  function load(specifier: string): unknown {
    if (!specifier.startsWith('./')) return requireBuiltin(specifier);
    const known = modules.get(specifier);
    if (known) return known.exports;
    const filename = `modules/${specifier.slice(2)}`;
    const module = { exports: {} };
    const script = new Script(build.read(filename).toString(), {
      filename,
      cachedData: build.bytecode(filename),
    });
    script.runInThisContext()(module, module.exports, load, import.meta.url, build);
    modules.set(specifier, module);
    return module.exports;
  }
  return load(`./${entry}`) as Exports;
}
