/** Shows a project's settings that need the user's trust, and asks for it. */
import { listed } from '../base/text/words.ts';
import type { Setting, TrustQuestion } from '../state/trust.ts';
import { confirm } from './confirm.ts';
import { unmistakable } from './escape.ts';
import type { Terminal } from './terminal.ts';

function renderSetting({ name, trusted, was, now }: Setting): string[] {
  const before = trusted ? (now ?? []) : (was ?? []);
  const after = now ?? [];
  const state = trusted ? '' : was === null ? ' (new)' : now === null ? ' (removed)' : ' (changed)';
  const wasThere = new Set(before);
  const isThere = new Set(after);
  // Each line of a script gets the mark, so that none can pass for muster's own words.
  const marked = (mark: string, text: string) =>
    text
      .replace(/\n$/, '')
      .split(/\n+/)
      .map((line) => `  ${mark} ${unmistakable(line)}`);
  return [
    `${unmistakable(name)}${state}`,
    ...before.filter((line) => !isThere.has(line)).flatMap((line) => marked('-', line)),
    ...after.flatMap((line) => marked(wasThere.has(line) ? ' ' : '+', line)),
    ...(now?.length === 0 ? [`  ${trusted ? ' ' : '+'} (nothing)`] : []),
  ];
}

export const renderSettings = (settings: readonly Setting[]) => settings.flatMap(renderSetting);

/**
 * Asks for trust at the terminal. A question that comes up again gets the same answer, and different
 * questions wait their turn.
 */
export function trustAsker(terminal: Terminal): (question: TrustQuestion) => Promise<boolean> {
  const answers = new Map<string, Promise<boolean>>();
  let last: Promise<unknown> = Promise.resolve();

  function ask({ file, settings }: TrustQuestion): Promise<boolean> {
    const heading = `${unmistakable(file)} has settings that can run commands as you, or reach what is yours:`;
    terminal.note([heading, '', ...renderSettings(settings), ''].join('\n'));
    return confirm(
      terminal,
      `Trust ${unmistakable(listed(settings.map(({ name }) => name)))}?`,
      'MUSTER_TRUST=1',
    );
  }

  return (question) => {
    const key = JSON.stringify(question);
    const answer = answers.get(key) ?? last.then(() => ask(question));
    answers.set(key, answer);
    last = answer;
    return answer;
  };
}
