// Builds dist/: the entry point, and the pack with its index, which src/base/pack.ts describes.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, transform } from 'esbuild';
import { licenceNotices } from './licence-notices.mjs';
import { compiledBy, precompile } from './precompile.mjs';

/** `import text from './file?raw'`, as Vite has it. */
const rawText = {
  name: 'raw-text',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.(sh|js)$/ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    ),
};

/** playwright-core can't be bundled. These are the parts that drive and install Chromium, and its licences. */
const PLAYWRIGHT_FILES = [
  'package.json',
  'browsers.json',
  'index.js',
  'cli.js',
  'lib/bootstrap.js',
  'lib/coreBundle.js',
  'lib/utilsBundle.js',
  'lib/entry/oopBrowserDownload.js',
  'LICENSE',
  'NOTICE',
  'ThirdPartyNotices.txt',
  'lib/utilsBundle.js.LICENSE',
];

const BUNDLE = {
  bundle: true,
  minify: true,
  format: 'esm',
  write: false,
  metafile: true,
  logLevel: 'warning',
};
const NODE = { platform: 'node', target: 'node20.19' };

const [cli, modules, page] = await Promise.all([
  // As CommonJS, the entry point spares every run the start-up of Node's loader for ES modules.
  build({
    ...BUNDLE,
    ...NODE,
    entryPoints: ['src/cli.ts'],
    outdir: 'dist',
    format: 'cjs',
    define: { 'import.meta.url': 'MODULE_URL' },
    banner: { js: '"use strict";const MODULE_URL=require("node:url").pathToFileURL(__filename).href;' },
  }),
  build({
    ...BUNDLE,
    ...NODE,
    entryPoints: ['src/commands/entry.ts'],
    outdir: 'dist/modules',
    splitting: true,
    plugins: [rawText],
  }),
  build({
    ...BUNDLE,
    entryPoints: ['src/web/page/main.tsx', 'src/web/page/index.html', 'src/web/page/favicon.svg'],
    outdir: 'dist/web',
    loader: { '.html': 'copy', '.svg': 'copy' },
    splitting: true,
    target: 'es2022',
  }),
]);

/** esbuild splits only ES modules, which Node loads only from files. The pack's loader needs CommonJS, in a function. */
async function toCommonJs(output) {
  const { code } = await transform(output.contents, {
    ...NODE,
    format: 'cjs',
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'MODULE_URL' },
    banner: '(function(module,exports,require,MODULE_URL,RUNNING_BUILD){"use strict";',
    footer: '})',
  });
  return { path: output.path, contents: Buffer.from(code) };
}

const commonJs = await Promise.all(modules.outputFiles.map(toCommonJs));
const sources = [
  ...cli.outputFiles,
  ...commonJs,
  ...page.outputFiles,
  ...PLAYWRIGHT_FILES.map((file) => ({
    path: `dist/playwright-core/${file}`,
    contents: readFileSync(`node_modules/playwright-core/${file}`),
  })),
];
const outputs = [...sources, ...precompile(commonJs, modules.metafile)];
const files = {};
let offset = 0;
for (const output of outputs) {
  files[path.relative('dist', output.path)] = [offset, output.contents.length];
  offset += output.contents.length;
}
const join = (parts) => Buffer.concat(parts.map(({ contents }) => contents));
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex').slice(0, 16);
const content = join(outputs);
// Bytecode differs from one Node to the next, and makes no different build.
const id = digest(join(sources));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
// The pack is named for its content, so that copying one build over another doesn't write to a pack that is in use.
const index = {
  stamp: { id, version, builtAt: Date.now() },
  pack: `${digest(content)}.pack`,
  compiledBy,
  files,
};
const shipped = [
  ...Object.keys({ ...modules.metafile.inputs, ...page.metafile.inputs }),
  'node_modules/playwright-core',
];

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
writeFileSync(`dist/${index.pack}`, content);
writeFileSync('dist/build.json', JSON.stringify(index));
writeFileSync('dist/package.json', '{"type":"commonjs"}');
writeFileSync('dist/cli.js', cli.outputFiles[0].contents, { mode: 0o755 });
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', licenceNotices(shipped));
