import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { MusterError } from '../base/error.ts';
import { checkTextSize } from '../base/limits.ts';

/**
 * Turns a `file:` URL into a path, which the tools need. A fragment is kept, since editors use one for a
 * range of lines.
 */
function locate(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

/**
 * Puts text in a fence that is longer than any run of backticks inside it, keeping trailing space as it is.
 */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}

/**
 * Joins a prompt's blocks into one message. Each resource is named where it stands, and embedded contents
 * follow at the end.
 */
export function promptText(blocks: readonly ContentBlock[]): string {
  const attachments: string[] = [];
  const pieces = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `[${block.name}](${locate(block.uri)})`;
    if (block.type !== 'resource') {
      throw new MusterError('usage', `A prompt can hold text and resources, but no ${block.type}.`);
    }
    const { resource } = block;
    const location = locate(resource.uri);
    attachments.push(
      'text' in resource
        ? `${location}:\n${fenced(resource.text)}`
        : `${location} is binary, and was left out.`,
    );
    return `[${location}]`;
  });
  // Editors split a sentence around a mention, so only two text blocks in a row are parted by a line break.
  const isPassage = (at: number) => blocks[at]?.type === 'text' && blocks[at - 1]?.type === 'text';
  const words = pieces.map((piece, at) => (isPassage(at) ? `\n${piece}` : piece)).join('');
  const text = [words, ...attachments].join('\n\n');
  if (text.trim() === '') throw new MusterError('usage', 'The prompt is empty.');
  checkTextSize(Buffer.byteLength(text), 'The prompt');
  return text;
}
