import { useState } from 'preact/hooks';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { TextField } from '../ui/fields.tsx';
import { useDraft } from '../ui/use-draft.ts';

/** The fields that the checkpoint and pick dialogs share. The commit message is kept as a draft until `forget`. */
export function useLandingFields({ id }: AgentJson, busy: boolean) {
  const [message, setMessage] = useDraft(`checkpoint:${id}`);
  const [squash, setSquash] = useState('');
  const [included, setIncluded] = useState('');
  const fields = (
    <>
      <TextField
        label="Commit message"
        value={message}
        onChange={setMessage}
        readOnly={busy}
        placeholder="Optional"
      />
      <TextField
        label="Files to let through, if left out or refused"
        value={included}
        onChange={setIncluded}
        readOnly={busy}
        placeholder="Optional: paths, separated by commas"
      />
      <label class="field">
        <span>Commits</span>
        <select value={squash} disabled={busy} onChange={(event) => setSquash(event.currentTarget.value)}>
          <option value="">As the project's config says</option>
          <option value="squash">Squash into one commit</option>
          <option value="keep">Keep the agent's commits</option>
        </select>
      </label>
    </>
  );
  const include = included.split(',').flatMap((path) => path.trim() || []);
  const input = {
    name: id,
    message: message.trim() || undefined,
    squash: squash === '' ? undefined : squash === 'squash',
    include,
  };
  return { fields, input, forget: () => setMessage('', message) };
}
