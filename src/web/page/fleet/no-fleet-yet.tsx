import { useLink } from '../api.ts';
import { Empty, Loading } from '../ui/empty.tsx';
import { useFleet } from './use-fleet.ts';

/** Shown until the first list of agents arrives. If something is wrong, the notice in `app.tsx` says what. */
export function NoFleetYet() {
  const { problem } = useFleet();
  const link = useLink();
  if (!problem && link !== 'offline') return <Loading />;
  return (
    <Empty icon="alert" title="The fleet can't be shown">
      <p>Your agents don't depend on this page. It fills in by itself as soon as it can.</p>
    </Empty>
  );
}
