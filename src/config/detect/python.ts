/** uv and Poetry, and Django's dev server. */
import * as z from 'zod';
import { shellWord } from '../../base/text/words.ts';
import { type Folder, type Toolchain, words } from './folder.ts';

const requirements = z.array(z.string().catch('')).catch([]);
const named = z.record(z.string(), requirements).default({}).catch({});
const names = z
  .record(z.string(), z.unknown())
  .catch({})
  .transform((table) => Object.keys(table));

const pyprojectSchema = z.object({
  project: z.object({ dependencies: requirements, 'optional-dependencies': named }).optional(),
  'dependency-groups': named,
  tool: z
    .object({
      uv: z.object({ 'dev-dependencies': requirements, workspace: z.unknown().optional() }).optional(),
      poetry: z
        .object({
          dependencies: names,
          'dev-dependencies': names,
          group: z.record(z.string(), z.object({ dependencies: names })).catch({}),
        })
        .optional(),
    })
    .optional(),
});

type Pyproject = z.infer<typeof pyprojectSchema>;

const TEST_FILE = /(^|\/)(tests?(_[^/]*|\/.*)?|[^/]*_test)\.py$/;

/** Where a project declares pytest. With neither field set, a plain install has it. */
type Declared = { group?: string; extra?: string };

const hasPytest = (list: readonly string[] = []) => list.some((entry) => /^pytest(?![a-z])/i.test(entry));

function findPytest({ project, tool, 'dependency-groups': standardGroups }: Pyproject): Declared | undefined {
  const poetryGroups = Object.entries(tool?.poetry?.group ?? {}).map(
    ([name, group]) => [name, group.dependencies] as const,
  );
  const groups = { ...standardGroups, ...Object.fromEntries(poetryGroups) };
  const { uv, poetry } = tool ?? {};
  const usual = [
    project?.dependencies,
    groups.dev,
    uv?.['dev-dependencies'],
    poetry?.dependencies,
    poetry?.['dev-dependencies'],
  ];
  if (usual.some(hasPytest)) return {};
  const holder = (lists: Record<string, string[]> = {}) =>
    ['test', 'tests', ...Object.keys(lists)].find((name) => hasPytest(lists[name]));
  const group = holder(groups);
  if (group) return { group: shellWord(group) };
  const extra = holder(project?.['optional-dependencies']);
  return extra ? { extra: shellWord(extra) } : undefined;
}

/**
 * `run` is what goes before a command to run it among the project's packages. `undeclaredRunner` runs the tests of a
 * project that doesn't declare pytest, if anything can.
 */
type Environment = { program: string; install: string; run: string; undeclaredRunner: string | false };

function uvEnvironment(folder: Folder, { tool }: Pyproject, { group, extra }: Declared): Environment {
  const flags = words(
    folder.tracks('uv.lock') && '--frozen',
    tool?.uv?.workspace !== undefined && '--all-packages',
    group && `--group ${group}`,
    extra && `--extra ${extra}`,
  );
  const run = words('uv run', flags);
  return { program: 'uv', install: words('uv sync', flags), run, undeclaredRunner: '--with pytest pytest' };
}

/**
 * Poetry installs into an activated environment, which would point the user's own at a worktree. Without one it makes
 * an environment in its cache, which would outlast the worktree.
 */
const POETRY = 'env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry';

function poetryEnvironment(folder: Folder, { group, extra }: Declared): Environment {
  const usesUnittest = folder.matching(TEST_FILE).some((file) => folder.read(file)?.includes('TestCase'));
  const isPlainFolder = folder.has('tests') && !folder.has('tests/__init__.py');
  return {
    program: 'poetry',
    install: words(POETRY, 'install', group && `--with ${group}`, extra && `--extras ${extra}`),
    run: `${POETRY} run`,
    // unittest would pass without running any test that is written for pytest.
    undeclaredRunner: usesUnittest && words('python -m unittest discover', isPlainFolder && '-s tests'),
  };
}

function findEnvironment(
  folder: Folder,
  pyproject: Pyproject,
  pytest: Declared = {},
): Environment | undefined {
  if (folder.tracks('uv.lock')) return uvEnvironment(folder, pyproject, pytest);
  if (folder.has('poetry.lock') || pyproject.tool?.poetry) return poetryEnvironment(folder, pytest);
  return folder.has('uv.lock') || pyproject.tool?.uv ? uvEnvironment(folder, pyproject, pytest) : undefined;
}

const django = (python: string) => ({ command: `${python} manage.py runserver $PORT`, source: 'manage.py' });

export function detectPython(folder: Folder): Toolchain | undefined {
  const isDjango = folder.has('manage.py');
  const pyproject = folder.toml('pyproject.toml', pyprojectSchema);
  const pytest = pyproject && findPytest(pyproject);
  const environment = pyproject && findEnvironment(folder, pyproject, pytest);
  if (!environment) return isDjango ? { program: 'python3', setup: [], dev: django('python3') } : undefined;

  const { program, install, run, undeclaredRunner } = environment;
  const runner = pytest ? 'pytest' : isDjango ? 'python manage.py test' : undeclaredRunner;
  // pytest fails when it finds no test.
  const hasTests = folder.tracksAny(TEST_FILE);
  return {
    program,
    setup: [install],
    check: hasTests && runner ? `${run} ${runner}` : undefined,
    fallbackCheck: isDjango ? `${run} python manage.py check` : undefined,
    dev: isDjango ? django(`${run} python`) : undefined,
  };
}
