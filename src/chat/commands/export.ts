import fs from 'node:fs';
import path from 'node:path';
import { errorCode, MusterError } from '../../base/error.ts';
import { fenced } from '../../base/text/words.ts';
import type { Item, View } from '../../socket/view.ts';
import { oneLine, visible } from '../../ui/escape.ts';
import type { Invocation, SlashCommand } from './command.ts';

function blocksOf(item: Item, previous: Item | undefined): string[] {
  if (item.type === 'notice') return [];
  if (item.type === 'user') return ['## You', item.text];
  const heading = previous?.type === 'user' ? ['## Agent'] : [];
  if (item.type === 'assistant') return [...heading, item.text];
  const title = item.state === 'done' ? item.title : `${item.title} (${item.state})`;
  return [...heading, fenced(`• ${title}\n${item.output}`), item.patch ? fenced(item.patch, 'diff') : ''];
}

function toMarkdown({ status, items }: View): string {
  const stored = items.filter(({ type }) => type !== 'notice');
  const blocks = [
    `# ${oneLine(status.title)}`,
    `Conversation ${status.id}, with ${status.model || 'no model'}.`,
    ...stored.flatMap((item, n) => blocksOf(item, stored[n - 1])),
  ];
  return visible(`${blocks.filter(Boolean).join('\n\n')}\n`);
}

function fileFor({ ctx, conversation }: Invocation, typed: string): string {
  const { cwd, id } = conversation.coder;
  const named = path.resolve(
    cwd,
    typed.replace(/^~(?=\/|$)/, (tilde) => ctx.env.HOME ?? tilde),
  );
  const isFolder = typed.endsWith('/') || fs.statSync(named, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? path.join(named, `conversation-${id}.md`) : named;
}

async function run(invocation: Invocation, typed: string): Promise<void> {
  const { conversation, screen } = invocation;
  if (conversation.coder.messages.length === 0)
    throw new MusterError('usage', 'There is nothing to export yet.');
  const file = fileFor(invocation, typed);
  const text = conversation.runtime.redact(toMarkdown(conversation.view()));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    fs.writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
    const mayReplace = await screen.pick(`${path.basename(file)} exists`, [
      { label: 'Keep it', value: false },
      { label: 'Replace it', value: true },
    ]);
    if (!mayReplace) return screen.say('Nothing was written. To use another name: /export FILE');
    fs.writeFileSync(file, text);
  }
  screen.say(`Exported to ${file}`);
}

export const EXPORT_COMMAND: SlashCommand = {
  name: 'export',
  args: '[file]',
  summary: 'Write the conversation as Markdown',
  run,
};
