import { count } from '../../../base/words.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import { describeStanding, isWinner } from '../../../fleet/compare/standing.ts';
import { describeReview } from '../../../fleet/review/describe.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { askToUndo, describeLandings, historyVersion } from '../fleet/undo-dialog.tsx';
import { href } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { Since } from '../ui/since.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';
import { useQuery } from '../ui/use-query.ts';
import { useSteadyList } from '../ui/use-steady-list.ts';
import { AttemptCard, PANES } from './attempt-card.tsx';
import { judgementOf, pickOf, type Verdict, verdicts } from './verdicts.ts';

/** Each open pane costs a subscription or a frame, so further attempts only link to their own pages. */
const MAX_OPEN_PANES = 12;

function Advice({ first }: { first: Attempt }) {
  if (first.failsLikeTarget)
    return (
      <>
        Each fails just as {first.into} does, so the check is probably at fault. It may need{' '}
        <code>setup:</code> in muster.yaml.
      </>
    );
  if (isWinner(first) || first.reason === null) return null;
  return <>Read the diffs and pick one yourself, or ask each for a test that fails without its change.</>;
}

function Reason({ verdict: { attempts, at, check }, isStale }: { verdict: Verdict; isStale: boolean }) {
  const [first] = attempts;
  if (!first) return null;
  return (
    <Notice tone={isWinner(first) && !isStale ? 'accent' : 'warn'}>
      <p>
        <b>Verdict: {first.verdict}.</b> {oneLine(describeStanding(first))}{' '}
        {first.review && first.verdict !== 'reviewed' && `${oneLine(describeReview(first.review))} `}
        <Advice first={first} />{' '}
        <span class="muted">
          Ranked <Since at={at} /> ago
          {check && (
            <>
              {' '}
              by <code>{check}</code>
            </>
          )}
          .{isStale && ' The batch has changed since.'}
        </span>
      </p>
    </Notice>
  );
}

type Props = { repository: string; batch: string; pane: string | undefined; agents: AgentJson[] };

export function Batch({ repository, batch, pane: wanted, agents }: Props) {
  const key = href(repository, batch);
  const kept = verdicts.use()[key];
  const [command, setCommand] = useDraft(`check:${repository}`);
  const { run, busy, problem } = useCall({ inline: true });
  const history = useQuery('history', repository, undefined, `${historyVersion.use()} ${agents.length}`);
  const list = useSteadyList<HTMLOListElement>();
  const [first] = agents;
  if (!first)
    return (
      <Empty icon="columns" title="This batch has no agents left">
        <p>If they were killed, Undo in the fleet's history brings them back.</p>
        <a class="button" href={href('compare')}>
          Show the newest batch
        </a>
      </Empty>
    );

  const check = command.trim() || undefined;
  async function rank(event: Event) {
    event.preventDefault();
    const attempts = await run('compare', repository, { names: agents.map(({ id }) => id), check });
    if (attempts)
      verdicts.set({ ...verdicts.get(), [key]: { at: new Date().toISOString(), check, attempts, agents } });
  }

  const picked = pickOf(history.value ?? [], agents);
  // A ranking from before a pick is dropped, because the pick moved the branch that the attempts were ranked against.
  const verdict = picked && kept && Date.parse(kept.at) <= Date.parse(picked.at) ? undefined : kept;
  const pane = PANES.find(({ id }) => id === wanted)?.id ?? 'diff';
  const cards = agents
    .map((agent) => ({ agent, ...judgementOf(verdict, agent) }))
    .sort(
      (a, b) => (a.attempt?.rank ?? Number.MAX_SAFE_INTEGER) - (b.attempt?.rank ?? Number.MAX_SAFE_INTEGER),
    );
  const isStale =
    cards.some((card) => !card.attempt || card.isStale) || cards.length !== verdict?.attempts.length;
  return (
    <>
      <p class="batch-prompt">{oneLine(first.prompt)}</p>
      <form class="row batch-bar" onSubmit={rank}>
        <nav class="segments" aria-label="Show">
          {PANES.map(({ id, label, icon }) => (
            <a
              key={id}
              href={href('compare', repository, batch, id)}
              aria-current={id === pane ? 'page' : undefined}
            >
              <Icon name={icon} />
              {label}
            </a>
          ))}
        </nav>
        <input
          class="push"
          aria-label="Check command"
          placeholder="Check command (default: muster.yaml)"
          autocapitalize="off"
          spellcheck={false}
          value={command}
          onInput={(event) => setCommand(event.currentTarget.value)}
        />
        <Button type="submit" kind={verdict || picked ? 'plain' : 'primary'} icon="play" busy={busy}>
          {busy ? `Checking ${count(agents.length, 'attempt')}` : 'Check and rank'}
        </Button>
      </form>
      {problem && <ProblemNotice problem={problem} />}
      {picked && (
        <Notice tone="ok">
          <p class="row">
            Picked: {describeLandings(picked)}.
            <Button small icon="undo" onClick={() => askToUndo(repository, picked)}>
              Undo the pick
            </Button>
          </p>
        </Notice>
      )}
      {verdict && <Reason verdict={verdict} isStale={isStale} />}
      <ol class="attempts" aria-label="Attempts" ref={list}>
        {cards.map((card, n) => (
          <AttemptCard
            key={card.agent.id}
            {...card}
            check={check}
            first={verdict?.attempts[0]}
            isRecommended={!isStale && card.attempt !== undefined && isWinner(card.attempt)}
            isPicked={picked?.landed[0]?.name === card.agent.name}
            pane={n < MAX_OPEN_PANES ? pane : undefined}
          />
        ))}
      </ol>
    </>
  );
}
