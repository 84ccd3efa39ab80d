/** The table of whose tests pass on whose code. Each cell opens to say what was run and what that printed. */
import { useState } from 'preact/hooks';
import { listed } from '../../../base/text/words.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import { matrixRows, titleOfSet } from '../../../fleet/compare/matrix.ts';
import type { CrossRun } from '../../../fleet/evidence/cross-examine.ts';
import { oneLine } from '../../../ui/escape.ts';
import { Output } from '../agent/output.tsx';
import type { Tone } from '../ui/badge.tsx';

const RESULTS: Record<CrossRun['result'], { tone: Tone; word: string }> = {
  pass: { tone: 'ok', word: 'pass' },
  fail: { tone: 'bad', word: 'fail' },
  unfit: { tone: 'warn', word: 'unfit' },
  'no-code': { tone: 'neutral', word: 'no code' },
  'not-run': { tone: 'neutral', word: 'not run' },
};

function explain({ result, author, files, names = [] }: CrossRun, name: string): string {
  const tests = `${author}'s tests in ${listed(files, 5)}`;
  switch (result) {
    case 'pass':
      return `${tests} pass on ${name}'s code.`;
    case 'fail':
      return `${tests} fail on ${name}'s code.`;
    case 'unfit':
      return `${tests} need ${listed(names, 4)}, which only ${author} has, so they don't count against ${name}.`;
    case 'no-code':
      return `${tests} were not run, because ${name} leaves the code as it is.`;
    case 'not-run':
      return `${tests} were not run on ${name}'s code, or gave no clear result.`;
  }
}

/** `about` says what was run, and `output` is the end of what that printed. */
type Cell = { tone: Tone; word: string; about: string; output: string | undefined };

function cellsOf({ name, evidence, checks }: Attempt): Cell[] {
  const ownOutput = checks.map(({ output }) => output).join('\n');
  return evidence.tests.map((run) => ({
    ...RESULTS[run.result],
    about: explain(run, name),
    output: run.output ?? (run.result === 'pass' ? ownOutput : undefined),
  }));
}

function cellsOfTarget({ into, evidence }: Attempt, attempts: readonly Attempt[]): Cell[] {
  return evidence.tests.map((run, set) => ({
    tone: 'neutral',
    word: run.failsOnTarget ? 'fail' : 'fails anyway',
    about: run.failsOnTarget
      ? explain({ ...run, result: 'fail' }, into)
      : `${into} fails the checks with or without ${run.author}'s tests.`,
    output: attempts.find(({ name }) => name === run.author)?.evidence.tests[set]?.targetOutput,
  }));
}

export function TestMatrix({ attempts }: { attempts: readonly Attempt[] }) {
  const [open, setOpen] = useState<{ row: number; set: number }>();
  const examined = matrixRows(attempts);
  const [first] = examined;
  if (!first) return null;
  const sets = first.evidence.tests;
  const rows = [
    { name: first.into, cells: cellsOfTarget(first, attempts) },
    ...examined.map((attempt) => ({ name: attempt.name, cells: cellsOf(attempt) })),
  ];
  const shown = open && rows[open.row]?.cells[open.set];
  return (
    <section class="test-matrix">
      <div class="card matrix">
        <table aria-label="Whose tests pass on whose code">
          <thead>
            <tr>
              <th scope="row" class="muted">
                On the code of
              </th>
              {sets.map((set, n) => (
                <th key={n} scope="col" title={oneLine(listed(set.files))}>
                  {oneLine(titleOfSet(set, sets))}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, cells }, row) => (
              <tr key={row}>
                <th scope="row">{oneLine(name)}</th>
                {cells.map((cell, set) => (
                  <td key={set} class={`tone-${cell.tone}`}>
                    <button
                      type="button"
                      aria-expanded={cell === shown}
                      onClick={() => setOpen(cell === shown ? undefined : { row, set })}
                    >
                      {cell.word}
                    </button>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="stack">
        <p class={shown ? undefined : 'muted small'}>
          {shown
            ? oneLine(shown.about)
            : "Each attempt's new tests ran on every attempt's code. Choose a cell for its log."}
        </p>
        {shown?.output !== undefined && (
          <div class="card">
            <Output label="The tests' output" text={shown.output} />
          </div>
        )}
      </div>
    </section>
  );
}
