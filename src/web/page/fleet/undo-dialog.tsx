import { useState } from 'preact/hooks';
import { listed } from '../../../base/text/words.ts';
import type { HistoryView } from '../../../fleet/undo/list-history.ts';
import { call } from '../api.ts';
import { Dialog, openDialog } from '../ui/dialog.tsx';
import { Checkbox } from '../ui/fields.tsx';
import { Since } from '../ui/since.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';

export const describeLandings = ({ landed }: HistoryView) =>
  listed(
    landed.map(({ name, into }) => `${name}'s work on ${into}`),
    3,
  );

export const askToUndo = (repository: string, entry: HistoryView) =>
  openDialog((close) => <UndoDialog repository={repository} entry={entry} close={close} />);

/** Says that `action` was done to the agent `name`, and offers to undo its entry of the history. */
export async function announce(
  text: string,
  repository: string,
  action: string,
  name: string,
): Promise<void> {
  const reply = await call('history', repository, undefined);
  const entry =
    'result' in reply
      ? reply.result.find((each) => each.action === action && each.agents.includes(name))
      : undefined;
  if (entry?.undoable) toast.offer(text, 'Undo', () => askToUndo(repository, entry));
  else toast.done(text);
}

/** Undoes the entry that it shows, by id, even if newer entries have been added since it opened. */
function UndoDialog({ repository, entry, close }: { repository: string; entry: HistoryView; close(): void }) {
  const [keepLanded, setKeepLanded] = useState(false);
  const { run, busy, problem } = useCall({ inline: true });
  async function undo() {
    const undone = await run('undo', repository, { id: entry.id, keepLanded });
    if (!undone) return;
    const { action, id, branch, restored, unsynced, problems } = undone;
    const back = listed(restored.map(({ name, was }) => (name === was ? name : `${was} (now ${name})`)));
    const lines = [
      problems.length === 0 && `Undid ${action} ${id}.`,
      branch && `The commits taken off ${branch.branch} are in ${branch.saved}`,
      unsynced.length > 0 && `Taken back: the sync of ${listed(unsynced.map(({ name }) => name))}.`,
      back && `Back, and stopped: ${back}.`,
    ].filter(Boolean);
    if (lines.length > 0) toast.done(lines.join('\n'));
    for (const each of problems) toast.problem(each);
    close();
  }
  return (
    <Dialog
      title={`Undo ${entry.action} ${entry.id}?`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Undo', run: undo, busy }}
    >
      <p class="muted">
        {listed(entry.agents)}, <Since at={entry.at} /> ago
      </p>
      {entry.landed.length > 0 && !keepLanded && (
        <p>This takes back {describeLandings(entry)}. The commits are saved under a ref.</p>
      )}
      {entry.synced.length > 0 ? (
        <p>This takes out what the sync brought in. Work done since is kept.</p>
      ) : (
        <p>Any agent that it killed comes back stopped, with all that it wrote.</p>
      )}
      {entry.landed.length > 0 && (
        <Checkbox
          label="Leave the branch as it is, and only bring back agents"
          value={keepLanded}
          onChange={setKeepLanded}
        />
      )}
    </Dialog>
  );
}
