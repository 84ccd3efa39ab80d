import { useState } from 'preact/hooks';
import { TextField } from '../ui/fields.tsx';
import { useDraft } from '../ui/use-draft.ts';
import { useQuery } from '../ui/use-query.ts';
import { repositoryName } from './groups.ts';

const OTHER = '';

/**
 * The repositories in which this page has landed or killed. The server may no longer list one that has no agent left.
 */
export const touchedRepositories = new Set<string>();

/** Gives a field for choosing a repository, and the choice, which the browser tab remembers. */
export function useRepository() {
  const [chosen, choose] = useDraft('repository');
  const { value, problem } = useQuery('repositories', undefined, undefined);
  const known = [
    ...new Set([...(value ?? []), ...(value ? touchedRepositories : []), ...(chosen ? [chosen] : [])]),
  ];
  const [typed, setTyped] = useState<string>();
  const isTyping = typed !== undefined || (value !== undefined && known.length === 0);
  const repository = isTyping ? typed?.trim() : chosen || known[0];

  function select(folder: string): void {
    setTyped(folder === OTHER ? '' : undefined);
    if (folder !== OTHER) choose(folder);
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
