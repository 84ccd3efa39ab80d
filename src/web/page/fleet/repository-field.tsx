import { useState } from 'preact/hooks';
import { TextField } from '../ui/fields.tsx';
import { useDraft } from '../ui/use-draft.ts';
import { useQuery } from '../ui/use-query.ts';
import { repositoryName } from './groups.ts';

const OTHER = '';

type Options = { withFormer?: boolean; initial?: string | undefined };

/**
 * Gives a field for choosing a repository, and the choice, which the browser tab remembers. `withFormer` also offers
 * those whose agents have all been killed. `initial` is chosen at first, in place of what is remembered.
 */
export function useRepository({ withFormer = false, initial }: Options = {}) {
  const [remembered, remember] = useDraft('repository');
  const [chosen, choose] = useState(initial ?? remembered);
  const { value, problem } = useQuery('repositories', undefined, { withFormer });
  const known = value ?? [];
  const [typed, setTyped] = useState<string>();
  const isTyping = typed !== undefined || (value !== undefined && known.length === 0);
  const repository = isTyping ? typed?.trim() : (known.find((folder) => folder === chosen) ?? known[0]);

  function select(folder: string): void {
    setTyped(folder === OTHER ? '' : undefined);
    if (folder === OTHER) return;
    choose(folder);
    remember(folder);
  }
  const field = (
    <>
      <label class="field">
        <span>Repository</span>
        <select value={isTyping ? OTHER : repository} onChange={(event) => select(event.currentTarget.value)}>
          {known.map((folder) => (
            <option key={folder} value={folder}>
              {repositoryName(folder, known)}
            </option>
          ))}
          {value && <option value={OTHER}>Another folder…</option>}
        </select>
      </label>
      {isTyping && (
        <TextField
          label="Its full path"
          value={typed ?? ''}
          onChange={setTyped}
          placeholder="Inside a folder that was given to muster web"
        />
      )}
    </>
  );
  return { repository, field, problem };
}
