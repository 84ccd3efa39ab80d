/** Teaches pi-tui's Markdown to show `&amp;` and its kind as the characters that they stand for. */
import { Markdown } from '@earendil-works/pi-tui';
import { decodeHTMLStrict } from 'entities';
import { safeText } from './text.ts';

type Inline = { type: string; text: string; href?: string; tokens?: Inline[] };

/** pi-tui has no hook that gets prose alone, so this names the private method that draws it. */
const Extensible = Markdown as unknown as new (
  ...parameters: ConstructorParameters<typeof Markdown>
) => Pick<Markdown, 'render'> & { renderInlineTokens(tokens: Inline[], style: unknown): string };

function decoded(token: Inline): Inline {
  const { type, text, href } = token;
  // Where the address is its own label, it is taken as it is written.
  if (type === 'link' && text === href) return { ...token, tokens: [{ type: 'escape', text }] };
  // An entity may stand for a control character, so the result is escaped again.
  return type === 'text' && text.includes('&') ? { ...token, text: safeText(decodeHTMLStrict(text)) } : token;
}

export class DecodingMarkdown extends Extensible {
  override renderInlineTokens(tokens: Inline[], style: unknown): string {
    return super.renderInlineTokens(tokens.map(decoded), style);
  }
}
