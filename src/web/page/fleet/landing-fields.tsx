import { useState } from 'preact/hooks';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { Checkbox, TextField } from '../ui/fields.tsx';
import { useDraft } from '../ui/use-draft.ts';

/** The fields that the checkpoint and pick dialogs share. The commit message is kept as a draft until `forget`. */
export function useLandingFields({ id }: AgentJson, busy: boolean) {
  const [message, setMessage] = useDraft(`checkpoint:${id}`);
  const [squash, setSquash] = useState(false);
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
        label="Files to let through"
        value={included}
        onChange={setIncluded}
        readOnly={busy}
        placeholder="Optional: paths that would be left out or refused, separated by commas"
      />
      <Checkbox label="Squash into one commit" value={squash} onChange={setSquash} />
    </>
  );
  const include = included.split(',').flatMap((path) => path.trim() || []);
  const input = { name: id, message: message.trim() || undefined, squash, include };
  return { fields, input, forget: () => setMessage('', message) };
}
