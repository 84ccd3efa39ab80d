// Compiles the modules of the commands that must start fast to V8's bytecode, which src/base/pack.ts loads.
import { statSync } from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import { Script } from 'node:vm';

/** These modules are compiled with all that they import. Bytecode is thrice the size of its source, so the rest are not. */
const HOT = [
  'src/commands/entry.ts',
  'src/commands/main.ts',
  'src/commands/prompt.ts',
  'src/commands/ls.ts',
  'src/commands/short-cut.ts',
  'src/fleet/trust/gate.ts',
  'src/service/jobs.ts',
  'node_modules/proper-lockfile/index.js',
];

/** `fitsThisNode` in pack.ts compares these. */
export const compiledBy = { version: process.version, bytes: statSync(process.execPath).size };

function hotOutputs({ outputs }) {
  const names = Object.keys(outputs);
  const hot = new Set(
    HOT.map((source) => {
      const name = names.find((each) => outputs[each].entryPoint?.endsWith(source));
      if (!name) throw new Error(`${source} is no longer loaded by import(). Update HOT in precompile.mjs.`);
      return name;
    }),
  );
  // A set's iterator also visits what is added meanwhile.
  for (const name of hot) {
    for (const { path: imported, kind, external } of outputs[name].imports)
      if (kind === 'import-statement' && !external) hot.add(imported);
  }
  return new Set([...hot].map((name) => path.resolve(name)));
}

function compile({ path: file, contents }) {
  // V8 would compile a function only at its first call. It accepts bytecode only under the flags that it was saved
  // with, so the flag is put back before that.
  v8.setFlagsFromString('--no-lazy');
  const script = new Script(contents.toString(), { filename: path.relative('dist', file) });
  v8.setFlagsFromString('--lazy');
  return { path: `${file}.bytecode`, contents: script.createCachedData() };
}

/** Gives a file of bytecode for each hot one of `modules`, which esbuild's `metafile` describes. */
export function precompile(modules, metafile) {
  const hot = hotOutputs(metafile);
  return modules.filter((module) => hot.has(module.path)).map(compile);
}
