import { useState } from 'preact/hooks';
import { mayBeWorking, whyUnfinished } from '../../../agents/outcome.ts';
import { listed } from '../../../base/text/words.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import { describeStanding, isWinner } from '../../../fleet/compare/standing.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { findingsOf, leaderOf } from '../agent/still-holding.ts';
import { useCurrent } from '../api.ts';
import { batchOf } from '../fleet/groups.ts';
import { useLandingFields } from '../fleet/landing-fields.tsx';
import { useLandingPreview } from '../fleet/landing-preview.tsx';
import { describeLanding, reportKills } from '../fleet/reports.ts';
import { useFleet } from '../fleet/use-fleet.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Checkbox } from '../ui/fields.tsx';
import { Notice } from '../ui/notice.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';

type Props = { agent: AgentJson; check: string | undefined; close(): void };

/** Warns a person whose choice the verdict does not back. */
function OwnChoice({ name, first }: { name: string; first: Attempt }) {
  if (isWinner(first) && first.name === name) return null;
  return (
    <Notice tone="warn">
      The verdict is {isWinner(first) ? `for ${first.name}` : 'undecided'}, so picking {name} is your own
      choice. {oneLine(describeStanding(first))}
    </Notice>
  );
}

export function PickDialog({ agent, check, close }: Props) {
  const batch = batchOf(useFleet().agents ?? [], agent);
  const rivals = batch.filter(({ id }) => id !== agent.id);
  const others = rivals.filter((rival) => !mayBeWorking(rival)).map(({ name }) => name);
  const atWork = rivals.filter(mayBeWorking).map(({ name }) => name);
  const unfinished = whyUnfinished(batch.find(({ id }) => id === agent.id) ?? agent);
  const [killsOthers, setKillsOthers] = useState(true);
  const { run, busy, problem, fail } = useCall({ inline: true });
  const landing = useLandingFields(agent, busy);
  const judgement = useCurrent('ranking', agent.repository, { batch: agent.batch }).value?.judgement;
  const first = leaderOf(judgement);
  // A flag that only the pick's own run finds stops the pick, and is then shown like the others.
  const [found, setFound] = useState<string[]>([]);
  const ranked = findingsOf(judgement, agent.id)?.flags ?? [];
  const { into, branchName, ...preview } = useLandingPreview(agent, [...ranked, ...found]);

  async function pick() {
    const keep = !killsOthers || others.length === 0;
    const input = { ...landing.input, into, check, keep, acceptedFlags: preview.flags };
    const picked = await run('pick', agent.repository, input);
    setFound(picked?.attempts[0]?.flags ?? []);
    if (picked?.problem) return fail(picked.problem);
    if (!picked?.landed) return;
    toast.done(`${describeLanding(picked.landed)} ${reportKills(picked.kills)}`);
    landing.forget();
    close();
  }
  return (
    <Dialog
      title={`Pick ${agent.name}?`}
      onClose={close}
      problem={problem ?? preview.problem}
      submit={{ label: 'Pick', run: pick, busy, disabled: !into }}
    >
      <p class="muted">
        Its work, as it is now, lands on {branchName}, if it passes{' '}
        {check ? <code>{check}</code> : "the repository's checks"}. One undo takes it all back.
      </p>
      {first && <OwnChoice name={agent.name} first={first} />}
      {preview.warnings}
      {unfinished && (
        <Notice tone="warn">
          {agent.name} {oneLine(unfinished)}, so its work may be incomplete.
        </Notice>
      )}
      {atWork.length > 0 && (
        <Notice tone="warn">{listed(atWork)} may still be working, and will be left running.</Notice>
      )}
      {landing.fields}
      {others.length > 0 && (
        <Checkbox
          label={`Kill ${listed(others)}, saving their work`}
          value={killsOthers}
          onChange={setKillsOthers}
        />
      )}
    </Dialog>
  );
}
