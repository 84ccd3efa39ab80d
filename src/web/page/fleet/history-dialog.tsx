import { useState } from 'preact/hooks';
import { listed } from '../../../base/text/words.ts';
import type { HistoryView } from '../../../fleet/undo/list-history.ts';
import { useCurrent } from '../api.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Since } from '../ui/since.tsx';
import { useRepository } from './repository-field.tsx';
import { askToUndo, describeLandings } from './undo-dialog.tsx';

const PAGE_ENTRIES = 30;

function Entry({ repository, entry }: { repository: string; entry: HistoryView }) {
  const { id, action, agents, at, landed, snapshots, undoes, undoneBy } = entry;
  const details = [
    landed.length > 0 && `landed ${describeLandings(entry)}`,
    snapshots.length > 0 && 'unlanded work saved',
    undoes && `undid ${undoes}`,
  ].filter(Boolean);
  return (
    <li>
      <span class="muted small">{id}</span>
      <div>
        <p>
          <b>{action}</b> {listed(agents, 5)}
        </p>
        <p class="muted small">
          <Since at={at} /> {['ago', ...details].join(' · ')}
        </p>
      </div>
      {undoneBy && <Badge>undone</Badge>}
      {entry.undoable && (
        <Button small icon="undo" label={`Undo ${action} ${id}`} onClick={() => askToUndo(repository, entry)}>
          Undo
        </Button>
      )}
    </li>
  );
}

function Entries({ repository }: { repository: string }) {
  const { value: entries, problem } = useCurrent('history', repository, undefined);
  const [most, setMost] = useState(PAGE_ENTRIES);
  if (!entries) return problem ? <ProblemNotice problem={problem} /> : <Loading />;
  if (entries.length === 0) return <p class="muted">muster has done nothing in this repository yet.</p>;
  return (
    <>
      <ol class="history">
        {entries.slice(0, most).map((entry) => (
          <Entry key={entry.id} repository={repository} entry={entry} />
        ))}
      </ol>
      {entries.length > most && <Button onClick={() => setMost(most + PAGE_ENTRIES)}>Show older</Button>}
    </>
  );
}

export function HistoryDialog({ close }: { close(): void }) {
  const { repository, field, problem } = useRepository({ withFormer: true });
  return (
    <Dialog title="History" onClose={close} problem={problem}>
      {field}
      {repository && <Entries repository={repository} />}
    </Dialog>
  );
}
