/** Commands about workers, and what waits for an answer. */
import { toTitle } from '../../coder/conversations/store.ts';
import { choose, type Invocation, type SlashCommand } from './command.ts';

async function answerRequests({ conversation, screen }: Invocation): Promise<void> {
  const choices = conversation.view().status.requests.map((request) => ({
    label: toTitle(request.summary),
    detail: request.worker ?? 'this conversation',
    value: request,
  }));
  if (choices.length === 0) return screen.say('No request is open.');
  const request = await screen.pick('Open requests', choices);
  if (request?.isAnswerable) screen.showRequest(request);
  else if (request)
    screen.say(`${request.summary}\nThat takes more than a yes or no: muster attach ${request.worker}`, {
      title: `${request.worker} asks`,
    });
}

async function openWorker({ conversation, screen }: Invocation, typed: string): Promise<void> {
  const { team } = conversation.view().status;
  if (team.length === 0) return screen.say('This conversation has no worker or child yet.');
  const choices = team.map(({ id, name, status, task }) => ({
    label: name,
    detail: `${status}  ${toTitle(task)}`,
    value: id,
  }));
  const id = await choose(screen, typed, { noun: 'worker', title: 'Open a worker', choices });
  if (id) screen.openMember(id);
}

export const TEAM_COMMANDS: SlashCommand[] = [
  { name: 'requests', summary: "Answer open requests, the workers' too", run: answerRequests },
  { name: 'worker', args: '[name]', summary: "Open a worker's or child's activity", run: openWorker },
];
