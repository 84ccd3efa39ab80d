import { expect, onTestFinished } from 'vitest';
import { runCommand } from '../../src/chat/commands/index.ts';
import { openConversations } from '../../src/chat/current-conversation.ts';

/** Real conversations behind a screen that only records. */
export async function slashScene(box, options = {}) {
  const ctx = box.context();
  const conversations = await openConversations(ctx, { cwd: box.repo.dir, ...options });
  onTestFinished(() => conversations.close());
  const status = () => conversations.current.view().status;

  /** Each of `replies` answers the next question: a pattern for a label, a line, or undefined to leave it. */
  async function run(text, ...replies) {
    const seen = { said: '', errors: '', offered: [], asked: [] };
    const screen = {
      async pick(_title, choices) {
        const reply = replies.shift();
        seen.offered.push(choices.map(({ label }) => label));
        return reply && choices.find(({ label }) => label.match(reply)).value;
      },
      async ask(title, how) {
        seen.asked.push({ title, ...how });
        return replies.shift();
      },
      say(words, { isError } = {}) {
        seen[isError ? 'errors' : 'said'] += `${words}\n`;
      },
      giveBack: (draft) => Object.assign(seen, { draft }),
      showRequest: (request) => Object.assign(seen, { request }),
      openMember: (member) => Object.assign(seen, { member }),
      clear: () => Object.assign(seen, { isCleared: true }),
      exit: () => Object.assign(seen, { hasExited: true }),
    };
    await runCommand({ ctx, conversations, screen }, text);
    return seen;
  }

  const idle = () => expect.poll(() => status().isBusy, { interval: 5 }).toBe(false);
  async function turn(text) {
    conversations.current.prompt(text);
    await idle();
  }
  const sent = () =>
    conversations.current.view().items.flatMap(({ type, text }) => (type === 'user' ? text : []));
  return { conversations, status, run, idle, turn, sent };
}
