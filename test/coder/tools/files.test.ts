import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { toolbox } from '../../support/toolbox.ts';

function scene(files = {}, options = {}) {
  const box = sandbox();
  box.repo.write(files);
  const at = (name) => path.join(box.repo.dir, name);
  return {
    box,
    repo: box.repo,
    at,
    link: (name, to) => fs.symlinkSync(to, at(name)),
    ...toolbox(box, options),
  };
}

test('no path leads out of the work folder or into .git', async () => {
  const { box, repo, link, call } = scene({ 'src/a.txt': 'inside\n' });
  const outside = path.join(box.root, 'shop-sibling');
  writeFiles(outside, { 'private.txt': 'private\n' });
  link('out', outside);
  link('leak', '../shop-sibling/private.txt');
  link('dangling', '../shop-sibling/new.txt');
  link('meta', '.git');
  link('loop', 'loop');
  const refused = [
    'out/private.txt',
    'out/new/deep.txt',
    'leak',
    'dangling',
    `${outside}/private.txt`,
    '../x',
  ];
  refused.push('out/../x', 'none/../out/x', '.git/config', '.GIT/config', 'src/.Git', 'meta/config', 'loop');
  const input = { content: 'x', old_text: 'private', new_text: 'x', pattern: 'private' };
  for (const target of refused) {
    for (const tool of ['read_file', 'write_file', 'edit_file', 'list_dir', 'find_files', 'search'])
      expect(await call(tool, { ...input, path: target })).toMatch(/^error: .*(outside|into \.git|loop of)/);
  }
  expect(fs.readdirSync(outside)).toEqual(['private.txt']);
  expect(await call('search', { pattern: 'private|repositoryformat' })).toBe('No matches.');
  expect(await call('search', { pattern: 'private', glob: '../*/*' })).toContain('stays inside');
  expect(await call('find_files', { pattern: '{private.txt,config}' })).toBe('No files match.');

  link('in', 'src');
  link('soon', 'src/b.txt');
  expect(await call('read_file', { path: 'in/a.txt' })).toBe('1\tinside');
  expect(await call('write_file', { path: 'soon', content: 'b' })).toBe('Created src/b.txt (1 bytes).');
  expect(repo.read('soon')).toBe('b');
});

test('an edit keeps the BOM, line ends and mode, and declares the true change', async () => {
  const before = '\ufeff“one” \r\ntwo  \r\nthree\r\n';
  const { repo, at, prepare } = scene({ 'a.sh': before });
  fs.chmodSync(at('a.sh'), 0o751);
  const edit = await prepare('edit_file', { path: 'a.sh', old_text: 'two\nthree', new_text: '2\n3' });
  expect(edit.action).toEqual({ type: 'write', paths: [at('a.sh')] });
  expect(repo.read('a.sh')).toBe(before);
  expect((await edit.run()).text).toContain('at line 2. old_text matched only');
  expect(repo.read('a.sh')).toBe('\ufeff“one” \r\n2\r\n3\r\n');
  expect(edit.change).toEqual({
    path: at('a.sh'),
    before: Buffer.from(before),
    after: fs.readFileSync(at('a.sh')),
  });
  expect(fs.statSync(at('a.sh')).mode & 0o777).toBe(0o751);
});

test('a write is refused if the file or its path changed since it was prepared', async () => {
  const { box, repo, link, prepare } = scene({ a: 'old' });
  const [first, second] = await Promise.all(
    ['a', 'new/b'].map((path) => prepare('write_file', { path, content: 'x' })),
  );
  repo.write({ a: "the user's" });
  link('new', box.home);
  await expect(first.run()).rejects.toThrow('changed meanwhile');
  await expect(second.run()).rejects.toThrow('outside');
  expect(repo.read('a')).toBe("the user's");
});

test.each([
  ['a BOM and CRLF', '\ufeffa\r\nb\r\n', 'a\nc\nd\n', '\ufeffa\r\nc\r\nd\r\n'],
  ['a BOM that the model repeats', '\ufeffa\n', '\ufeffb\n', '\ufeffb\n'],
  ['mixed line ends', 'a\r\nb\nc\r\n', 'a\nb\nc\nd\n', 'a\r\nb\nc\r\nd\r\n'],
  ['CR', 'a\rb\r', 'c\nd\n', 'c\rd\r'],
  ['LF, unless the model sends CRLF', 'a\n', 'a\r\n', 'a\r\n'],
  ['UTF-16', Buffer.from('\ufeffa\r\n', 'utf16le'), 'é\n', Buffer.from('\ufeffé\r\n', 'utf16le')],
  ['Latin-1', Buffer.from('é\n', 'latin1'), 'ü\n', Buffer.from('ü\n', 'latin1')],
])('write_file keeps %s', async (_, old, content, expected) => {
  const { at, call } = scene({ file: old });
  await call('write_file', { path: 'file', content });
  expect(fs.readFileSync(at('file'))).toEqual(Buffer.from(expected));
});

test('reading is bounded, and says what it cut or could not read', async () => {
  const { at, call, prepare } = scene({
    long: 'line\n'.repeat(2500),
    wide: `${'x'.repeat(3000)}\n`.repeat(100),
    binary: Buffer.from([1, 0, 2]),
    old: Buffer.from('caf\xe9', 'latin1'),
  });
  execFileSync('mkfifo', [at('pipe')]);
  const read = (path, more) => call('read_file', { path, ...more });
  expect(await read('long')).toMatch(/2000\tline\n\[lines 1-2000 of 2500; go on with offset 2001]$/);
  expect(await read('long', { offset: 2500 })).toBe('2500\tline');
  expect(await read('wide')).toMatch(
    /\[1000 more characters cut; go on with offset 23, limit 1, column 2001]\n\[lines 1-23 of 100/,
  );
  expect(await read('wide', { offset: 23, limit: 1, column: 2001 })).toMatch(/^23\tx{1000}\n/);
  expect(await read('binary')).toBe('error: binary is a binary file of 3 bytes.');
  expect(await read('pipe')).toBe('error: pipe is not a regular file.');
  expect(await read('old')).toBe('1\tcafé\n[not UTF-8; read as Latin-1]');
  expect(await call('edit_file', { path: 'old', old_text: 'é', new_text: '€' })).toContain(
    "can't be written",
  );
  expect(await call('list_dir', {})).toBe('README.md\nbinary\nlong\nold\npipe\nwide');
  expect((await prepare('read_file', { path: 'old' })).action).toEqual({ type: 'read', paths: [at('old')] });
});

test.each(['in a repository', 'outside one'])(
  'search and find_files respect .gitignore %s',
  async (where) => {
    const { repo, call } = scene({
      '.gitignore': 'built/\n*.log\n',
      'src/.gitignore': '!kept.log\n',
      'src/a b é.ts': 'one\r\nNeedle 1\r\n',
      'src/kept.log': 'needle 2\n',
      'lost.log': 'needle 3\n',
      'built/c.ts': 'needle 4\n',
    });
    if (where === 'outside one') repo.write({ '.git': null });
    expect(await call('search', { pattern: 'needle \\d', ignore_case: true })).toBe(
      'src/a b é.ts:2:Needle 1\nsrc/kept.log:1:needle 2',
    );
    expect(await call('search', { pattern: 'eedle', glob: '*.{ts,js}', context_lines: 1 })).toBe(
      'src/a b é.ts:1:one\nsrc/a b é.ts:2:Needle 1',
    );
    expect(await call('find_files', { pattern: '*.{ts,log}' })).toBe('src/a b é.ts\nsrc/kept.log');
    expect(await call('search', { pattern: 'needle', path: 'built' })).toBe('built/c.ts:1:needle 4');
    expect(await call('search', { pattern: 'needle', path: 'lost.log' })).toBe('lost.log:1:needle 3');
    expect(await call('find_files', { pattern: '*.ts', path: 'built' })).toBe('built/c.ts');
  },
);

test('search finds a tracked file that an ignore rule matches', async () => {
  const { repo, call } = scene({ '.gitignore': 'lib/\n', 'src/a.js': 'needle 1\n' });
  repo.write({ 'src/lib/util.js': 'needle 2\n', 'src/lib/built.js': 'needle 3\n' });
  repo.git('add', '-f', 'src/a.js', 'src/lib/util.js');
  const both = 'src/a.js:1:needle 1\nsrc/lib/util.js:1:needle 2';
  expect(await call('search', { pattern: 'needle' })).toBe(both);
  expect(await call('search', { pattern: 'needle', path: 'src', glob: '*.js' })).toBe(both);
});

test('search is bounded, takes a pattern as data, and keeps to the read rules', async () => {
  const { call } = scene(
    { many: 'hit\n'.repeat(250), flags: '--open(\n', '.env': 'TOKEN=1\n', slow: `${'a'.repeat(60)}!\n` },
    { config: { approvals: { deny: ['read:.env'] } } },
  );
  expect(await call('search', { pattern: 'hit' })).toMatch(
    /many:200:hit\n\[50 more cut; narrow the search]$/,
  );
  expect(await call('search', { pattern: '--open(', literal: true })).toBe('flags:1:--open(');
  expect(await call('search', { pattern: '(' })).toContain('error: The search failed');
  expect(await call('search', { pattern: '^(a+)+$' })).toMatch(/No matches|The search failed/);
  expect(await call('search', { pattern: 'TOKEN' })).toBe(
    'No matches.\n[files that may not be read unasked were left out]',
  );
});

test('code_graph answers by search, and says why', async () => {
  const { box, call } = scene({
    'cart.ts':
      'export class Cart {\n  total(n: number): number {\n    const local = 1;\n    if (n) {\n    }\n  }\n}\n',
    'use.py': 'def total(n):\n    return subtotal(n)\n\nprint(total(1))\n',
  });
  box.program('graphify', 'echo broken >&2; exit 1');
  const ask = async (input) => (await call('code_graph', input)).split('\n');
  expect(await ask({ action: 'definitions', symbol: 'total' })).toEqual([
    '[by text search, which is approximate: graphify failed (broken)]',
    'cart.ts:2:  total(n: number): number {',
    'use.py:1:def total(n):',
  ]);
  const places = async (input) => (await ask(input)).slice(1).map((line) => line.split(':', 2).join(':'));
  expect(await places({ action: 'outline', path: 'cart.ts' })).toEqual(['cart.ts:1', 'cart.ts:2']);
  expect(await places({ action: 'references', symbol: 'total', path: 'use.py' })).toEqual([
    'use.py:1',
    'use.py:4',
  ]);
});

test('a work folder that an outer repository ignores is still searched', async () => {
  const box = sandbox({ files: { '.gitignore': 'scratch/\n' } });
  box.repo.write({ 'scratch/a.txt': 'needle\n' });
  const { call } = toolbox(box, { cwd: path.join(box.repo.dir, 'scratch') });
  expect(await call('search', { pattern: 'needle' })).toBe('a.txt:1:needle');
  expect(await call('find_files', { pattern: '*.txt' })).toBe('a.txt');
});

test("code_graph reads graphify's graph, which it keeps out of the work folder", async () => {
  const { box, repo, call } = scene();
  const at = (file, line) => ({ source_file: file, source_location: `L${line}` });
  const graph = {
    nodes: [
      { id: 'file', label: 'cart.py', ...at('cart.py', 1) },
      { id: 'cart', label: 'Cart', ...at('cart.py', 2) },
      { id: 'total', label: '.total()', ...at(path.join(repo.dir, 'cart.py'), 3) },
      { id: 'pay', label: 'pay()', ...at('pay.py', 1) },
    ],
    links: [
      { source: 'cart', target: 'total', relation: 'method', ...at('cart.py', 3) },
      { source: 'pay', target: 'total', relation: 'calls', ...at('pay.py', 9) },
    ],
  };
  writeFiles(box.home, { 'graph.json': JSON.stringify(graph) });
  box.program('graphify', 'echo "$@" > ~/args; cp ~/graph.json "$GRAPHIFY_OUT"');
  const ask = (input) => call('code_graph', input);
  expect(await ask({ action: 'definitions', symbol: 'total' })).toBe('[by graphify]\ncart.py:3:.total()');
  expect(await ask({ action: 'references', symbol: 'total' })).toMatch(
    /^\[by graphify.*\npay.py:9:pay\(\) calls total$/,
  );
  expect(await ask({ action: 'outline', path: 'cart.py' })).toBe(
    '[by graphify]\ncart.py:2:Cart\ncart.py:3:.total()',
  );
  expect(await ask({ action: 'references', symbol: 'shop' })).toMatch(
    /graphify found nothing]\nREADME.md:1:shop$/,
  );
  expect(box.at(box.home).read('args')).toBe(`update ${repo.dir} --no-cluster --force\n`);
  expect(repo.git('status', '--porcelain')).toBe('');
});
