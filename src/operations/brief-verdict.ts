/** A comparison as a model reads it, through MCP or a lead's tools: short, and with what it may do next. */
import { listed } from '../base/text/words.ts';
import { clip } from '../coder/tools/bounds.ts';
import type { Attempt } from '../fleet/compare/compare.ts';
import { canLand } from '../fleet/compare/rank.ts';
import { describeStanding } from '../fleet/compare/standing.ts';
import type { Verdict } from '../fleet/compare/verdict.ts';
import type { CrossRun } from '../fleet/evidence/cross-examine.ts';
import type { Evidence } from '../fleet/evidence/evidence.ts';
import { describeReview } from '../fleet/review/describe.ts';

const MOST_SUMMARY_CHARS = 1000;
const MOST_FACT_CHARS = 300;
const MOST_NAMED = 4;

/** What the model's own tools are called, so that advice names only what it can do. */
type ToolNames = { wait: string; send: string };

/** `advice` is null unless the verdict is `undecided`. */
type BriefVerdict = { verdict: Verdict; summary: string; advice: string | null };

function waysToSettle(first: Attempt, attempts: readonly Attempt[], tools: ToolNames): string[] {
  if (first.failsLikeTarget)
    return [
      'if the output shows that the check is at fault, tell the user, who may need setup: in muster.yaml',
    ];
  const landable = attempts.filter(canLand);
  const namesOf = (chosen: Attempt[]) =>
    listed(
      chosen.map(({ name }) => name),
      MOST_NAMED,
    );
  const working = attempts.filter(({ status }) => status === 'running' || status === 'starting');
  const unproven = landable.filter(({ outcome, evidence }) => outcome === 'passed' && !evidence.proves);
  const waiting = working.length > 0 ? [`wait for ${namesOf(working)} with ${tools.wait}`] : [];
  if (landable.length === 0)
    return [...waiting, `tell each what is wrong with ${tools.send}, and compare again`];
  return [
    ...waiting,
    ...(unproven.length > 0
      ? [
          `ask ${namesOf(unproven)} with ${tools.send} for a test that fails without the change, and compare again`,
        ]
      : []),
    'show the user the candidates and let them choose',
  ];
}

/** `attempts` are those of one comparison, with the best first. */
export function briefVerdict(attempts: readonly Attempt[], tools: ToolNames): BriefVerdict | undefined {
  const [first] = attempts;
  if (!first?.verdict) return undefined;
  const { verdict, failsLikeTarget, into, review } = first;
  const reviewed = review && verdict !== 'reviewed' ? ` ${describeReview(review)}` : '';
  const blame = failsLikeTarget ? ` Each fails just as ${into} does without any of them.` : '';
  const ways = waysToSettle(first, attempts, tools).join('; or ');
  return {
    verdict,
    summary: clip(describeStanding(first) + blame + reviewed, MOST_SUMMARY_CHARS),
    advice:
      verdict === 'undecided'
        ? `Land none of these unless the user chooses it. To settle it, ${ways}.`
        : null,
  };
}

/** Gives a few short statements about one attempt, however many rivals and tests it has. */
export function briefEvidence({ into, evidence }: { into: string; evidence: Evidence }): string[] {
  const { changes, targetPasses, fixes, tests, proves, specialCases, agreesWith } = evidence;
  function testsWith(result: CrossRun['result'], describe: (sets: string) => string): string[] {
    const sets = tests
      .filter((run) => run.result === result)
      .map(({ author, files }) => `${author}'s ${listed(files, 1)}`);
    return sets.length > 0 ? [describe(listed(sets, MOST_NAMED))] : [];
  }
  return [
    ...(fixes.length > 0 ? [`passes ${listed(fixes, MOST_NAMED)}, which ${into} fails`] : []),
    ...testsWith('pass', (sets) => `passes the new tests in ${sets}`),
    ...testsWith('fail', (sets) => `fails the new tests in ${sets}`),
    ...testsWith('unfit', (sets) => `can't be judged by ${sets}, for want of names that only the author has`),
    ...(targetPasses !== null && !proves ? [`no test shows that it does more than ${into}`] : []),
    ...(changes === 'tests' ? ['changes only tests'] : []),
    ...(changes === 'docs' ? ['changes only docs or comments'] : []),
    ...specialCases
      .slice(0, 2)
      .map(({ file, line, text }) => `special-cases a test at ${file}:${line}: ${text}`),
    ...(agreesWith.length > 0 ? [`made much the same change as ${listed(agreesWith, MOST_NAMED)}`] : []),
  ].map((fact) => clip(fact, MOST_FACT_CHARS));
}
