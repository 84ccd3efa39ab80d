import { useEffect, useMemo, useRef } from 'preact/hooks';
import { needsYou } from '../../agents/outcome.ts';
import { visible } from '../../ui/escape.ts';
import { AgentPage } from './agent/agent-page.tsx';
import { useLink, useTopic } from './api.ts';
import { ComparePage } from './compare/compare-page.tsx';
import { ConversationsPage } from './conversations/conversations-page.tsx';
import { FleetPage } from './fleet/fleet-page.tsx';
import { FleetContext, NO_FLEET, useFleet } from './fleet/use-fleet.ts';
import { Header } from './header.tsx';
import { href, useRoute } from './route.ts';
import { TasksPage } from './tasks/tasks-page.tsx';
import { CurrentDialog } from './ui/dialog.tsx';
import { Empty, Loading } from './ui/empty.tsx';
import { Notice, ProblemNotice } from './ui/notice.tsx';
import { Toasts } from './ui/toasts.tsx';

function Missing({ title, children }: { title: string; children: string }) {
  return (
    <Empty icon="search" title={title}>
      <p>{children}</p>
      <a class="button" href={href()}>
        Back to the fleet
      </a>
    </Empty>
  );
}

function AgentRoute({ id, tab }: { id: string | undefined; tab: string | undefined }) {
  const { agents } = useFleet();
  const agent = agents?.find((each) => each.id === id);
  if (!agents) return <Loading />;
  if (!agent)
    return (
      <Missing title="This agent is gone">
        If it was killed, Undo in the fleet's history brings it back.
      </Missing>
    );
  return <AgentPage agent={agent} tab={tab} />;
}

function View({ route: [section = 'fleet', id, tab] }: { route: string[] }) {
  if (section === 'fleet') return <FleetPage />;
  if (section === 'tasks') return <TasksPage repository={id} />;
  if (section === 'compare') return <ComparePage />;
  if (section === 'conversations') return <ConversationsPage id={id} member={tab} />;
  if (section === 'agent') return <AgentRoute key={id} id={id} tab={tab} />;

  return <Missing title="There is no such page">The address may be mistyped.</Missing>;
}

function Locked() {
  return (
    <Empty icon="key" title="This page needs its token">
      <p>
        The token is missing, or it has changed. On the machine that runs muster, this prints an address that
        holds it:
      </p>
      <code>muster web status</code>
    </Empty>
  );
}

export function App() {
  const route = useRoute();
  const link = useLink();
  const { value, problem } = useTopic('fleet', undefined, undefined);
  const fleet = useMemo(
    () => ({ ...NO_FLEET, ...value, problem: problem ?? value?.problem }),
    [value, problem],
  );
  const conversations = useTopic('conversations', undefined, undefined).value?.rows;
  const count = (list: unknown[] = []) => (link === 'refused' ? 0 : list.length);
  const needy = {
    agents: count(fleet.agents?.filter(needsYou)),
    // An agent's own conversation is counted with the agent.
    conversations: count(conversations?.filter(({ status, agent }) => status === 'waiting' && !agent)),
  };
  const total = needy.agents + needy.conversations;
  useEffect(() => {
    document.title = `${total > 0 ? `(${total}) ` : ''}muster${link === 'offline' ? ' (offline)' : ''}`;
  }, [total, link]);
  const main = useRef<HTMLElement>(null);
  // A new view behaves like a newly loaded page: it starts at its top, and has the focus so that the keys scroll it.
  useEffect(() => {
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [route[0], route[1]]);
  return (
    <FleetContext.Provider value={fleet}>
      <Header section={route[0] ?? 'fleet'} link={link} needy={needy} />
      <div class="shell-notices">
        {link === 'offline' && (
          <Notice tone="warn">
            <p>
              The server does not answer{value && ', so what you see is old'}. Trying again. To see whether it
              runs: <code>muster web status</code>
            </p>
          </Notice>
        )}
        {link === 'live' && fleet.problem && (
          <ProblemNotice problem={fleet.problem}>
            <p class="muted small">The fleet can't be read, so what you see may be old.</p>
          </ProblemNotice>
        )}
        {link === 'live' && fleet.backgroundProblems.length > 0 && (
          <Notice tone="warn">
            <p>{visible(fleet.backgroundProblems.join('\n'))}</p>
          </Notice>
        )}
      </div>
      <main ref={main} tabIndex={-1} data-link={link}>
        {link === 'refused' ? <Locked /> : <View route={route} />}
      </main>
      <CurrentDialog />
      <Toasts />
    </FleetContext.Provider>
  );
}
