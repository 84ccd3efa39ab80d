/**
 * What the scripted model does, whichever API it speaks. The last keyword in the user's latest message chooses:
 *
 *   RUN<<command>>     calls the shell tool          WRITE<<path>>   writes FILE_CONTENT there
 *   TOOL<<name json>>  calls any tool                ASK<<question>> asks, offering OPTIONS
 *   SAY<<text>>        replies with the text         FAIL<<message>> answers with HTTP 400
 *   SLOW<<label>>      starts a reply, and ends it when the test calls `model.release()`
 *   LIMIT<<seconds>>   says that a subscription's usage limit is reached, and resets after that long
 *
 * With no keyword, and after a tool's result, it replies with REPLY.
 */
export const REPLY = 'All done.';
export const FILE_CONTENT = 'written by the model\n';
export const OPTIONS = ['Red', 'Blue'];
/** What every reply claims to have used. */
export const TOKENS = { input: 100, output: 20 };

const KEYWORD = /\b(RUN|WRITE|TOOL|ASK|SAY|FAIL|SLOW|LIMIT)<<(.*?)>>/gs;

const STEPS = {
  RUN: (command) => ({ type: 'shell', command }),
  WRITE: (path) => ({ type: 'write', path, content: FILE_CONTENT }),
  TOOL(call) {
    const [name] = call.split(' ', 1);
    return { type: 'tool', name, input: JSON.parse(call.slice(name.length) || '{}') };
  },
  ASK: (question) => ({ type: 'question', question, options: OPTIONS }),
  SAY: (text) => ({ type: 'reply', text }),
  FAIL: (message) => ({ type: 'error', status: 400, message }),
  LIMIT: (seconds) => ({ type: 'limit', resetsAt: Math.ceil(Date.now() / 1000) + Number(seconds) }),
  SLOW: () => ({ type: 'reply', text: 'Working on it.', slow: true }),
};

export function nextStep({ messages, aside }) {
  if (aside) return { type: 'reply', text: 'A title' };
  const latest = messages.slice(messages.findLastIndex(({ role }) => role !== 'user') + 1);
  const [, keyword, argument] = latest.flatMap(({ text }) => [...text.matchAll(KEYWORD)]).at(-1) ?? [];
  return keyword ? STEPS[keyword](argument) : { type: 'reply', text: REPLY };
}
