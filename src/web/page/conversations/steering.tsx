/** The controls through which the user steers a conversation: answers to requests, messages and settings. */
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Steer } from '../../../socket/protocol.ts';
import type { OpenRequest, Status } from '../../../socket/view.ts';
import { visible } from '../../../ui/escape.ts';
import { formatCost } from '../../../ui/usage.ts';
import { Answers, Asker, Change } from '../fleet/requested-change.tsx';
import { Button } from '../ui/button.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';
import { useQuery } from '../ui/use-query.ts';
import { useSteadyList } from '../ui/use-steady-list.ts';

function useSteer(id: string) {
  const { run, busy } = useCall();
  return {
    busy,
    steer: async (request: Steer) =>
      (await run('steerConversation', undefined, { id, request })) !== undefined,
  };
}

function askerOf({ team }: Status, { worker, child }: OpenRequest): string {
  if (worker) return worker;
  if (child) return team.find(({ id }) => id === child)?.name ?? 'A child';
  return team.length > 0 ? 'The lead' : 'The agent';
}

function Request({ status, request }: { status: Status; request: OpenRequest }) {
  const { id, driver } = status;
  const { steer } = useSteer(id);
  const { worker, summary, patch, screen, reason, categories, isAnswerable } = request;
  const give = (answer: 'once' | 'conversation' | 'deny') => () =>
    steer({ type: 'answer', request: request.id, worker, answer });
  return (
    <li class="conversation-request request card">
      <Asker name={askerOf(status, request)} folder={request.folder ?? status.cwd} />
      <pre>{visible(summary)}</pre>
      {patch && <Change change={{ patch }} path={summary} />}
      {screen && <Change change={{ screen }} path={summary} />}
      <Answers>
        <p class="muted small">
          {visible(reason)}
          {categories.length > 0 && ` · "For this conversation" allows: ${visible(categories.join(', '))}`}
        </p>
        {isAnswerable ? (
          <div class="row">
            <Button kind="primary" onClick={give('once')}>
              Once
            </Button>
            {categories.length > 0 && <Button onClick={give('conversation')}>For this conversation</Button>}
            <Button onClick={give('deny')}>No</Button>
          </div>
        ) : worker ? (
          <p>This takes more than a yes or no. Answer it in the terminal of its Agent view.</p>
        ) : (
          <p>Only {visible(driver ?? '')} can answer this.</p>
        )}
      </Answers>
    </li>
  );
}

const keyOf = ({ worker, id }: OpenRequest) => `${worker} ${id}`;

/** The requests of `member`, whose activity is in view, come first. */
export function Requests({ status, member }: { status: Status; member: string | undefined }) {
  const isOthers = ({ worker, child }: OpenRequest) =>
    Number(member !== undefined && member !== (worker ?? child));
  const requests = status.requests.toSorted((a, b) => isOthers(a) - isOthers(b));
  const list = useSteadyList<HTMLUListElement>();
  const earlier = useRef<string[]>([]);
  // When a request is answered, the next is shown from its start, and not scrolled to where the last one's buttons
  // were.
  useLayoutEffect(() => {
    const keys = requests.map(keyOf);
    if (earlier.current.some((key) => !keys.includes(key))) list.current?.scrollTo(0, 0);
    earlier.current = keys;
  }, [status.requests]);
  return (
    <ul class="conversation-requests stack" ref={list}>
      {requests.map((request) => (
        <Request key={keyOf(request)} status={status} request={request} />
      ))}
    </ul>
  );
}

export function Composer({ status, takesFocus }: { status: Status; takesFocus: boolean }) {
  const { id, isBusy, step, queued, context, usage } = status;
  const [draft, setDraft] = useDraft(`conversation:${id}`);
  const sending = useSteer(id);
  const { steer } = useSteer(id);
  // While the model is unusable, each focus of the composer queries it again: the user may have stored a key since.
  const [visits, setVisits] = useState(0);
  const { value: models } = useQuery('models', undefined, { id }, `${status.model} ${isBusy} ${visits}`);
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => void (takesFocus && field.current?.focus()), []);
  async function send(): Promise<void> {
    if (draft.trim() && (await sending.steer({ type: 'prompt', text: draft }))) setDraft('', draft);
  }
  const setting = (name: 'model' | 'mode' | 'autonomy', values: string[]) => (
    <select
      aria-label={name}
      title={name}
      value={status[name]}
      onChange={({ currentTarget }) => {
        void steer({ type: 'configure', choices: { [name]: currentTarget.value } });
        currentTarget.value = status[name];
      }}
    >
      <optgroup label={name}>
        {[...new Set([...values, status[name]])].map((value) => (
          <option key={value} value={value}>
            {value || 'no model'}
          </option>
        ))}
      </optgroup>
    </select>
  );
  return (
    <div class="composer stack" onFocusIn={() => models?.problem && setVisits(visits + 1)}>
      {models?.problem && <ProblemNotice problem={models.problem} />}
      {isBusy && (
        <p class="muted small truncate" role="status">
          {status.requests.some(({ worker }) => !worker) ? 'Waiting for your answer' : `${visible(step)}…`}
          {queued.length > 0 && ` · queued: ${visible(queued.join(' · '))}`}
        </p>
      )}
      <textarea
        ref={field}
        aria-label="Message"
        placeholder="Enter sends, and Shift+Enter adds a line"
        rows={2}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          void send();
        }}
      />
      <div class="row small">
        {setting('model', models?.ids ?? [])}
        {setting('mode', ['build', 'plan'])}
        {setting('autonomy', ['ask', 'edits', 'full'])}
        <div class="row push">
          <span class="muted">
            context {context ? `${Math.round((100 * context.used) / context.limit)}%` : '-'} · cost{' '}
            {formatCost(usage.costUsd)}
          </span>
          {isBusy && (
            <Button icon="stop" onClick={() => steer({ type: 'cancel' })}>
              Cancel
            </Button>
          )}
          <Button kind="primary" icon="send" busy={sending.busy} onClick={send}>
            Send
          </Button>
        </div>
      </div>
    </div>
  );
}
