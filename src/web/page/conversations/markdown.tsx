/** Draws a model's Markdown from its tokens. Raw HTML stays text, and an image becomes a link. */
import { decodeHTMLStrict } from 'entities';
import { Lexer, type MarkedToken, type Token } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { visible } from '../../../ui/escape.ts';
import { drawTokens, useHighlighter } from '../code/tokens.tsx';

/** A longer paragraph is shown unparsed, because the parser takes quadratic time on some text. */
const MAX_INLINE_CHARS = 6000;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.length <= MAX_INLINE_CHARS) return super.inlineTokens(text, tokens);
    tokens.push({ type: 'text', raw: text, text });
    return tokens;
  }
}

/** Turns `&amp;` and its kind into characters. One of those may be invisible, so the result is escaped again. */
const decoded = (text: string) => visible(decodeHTMLStrict(text));

const link = (address: string, label: ComponentChildren) =>
  /^https?:\/\//i.test(address)
    ? h('a', { href: address, title: address, target: '_blank', rel: 'noreferrer' }, label)
    : label;

function CodeBlock({ code, language }: { code: string; language: string }) {
  const highlighter = useHighlighter(language !== '');
  const lines = useMemo(() => highlighter?.highlightBlock(code, language), [highlighter, code, language]);
  return <pre>{lines?.map((tokens, n) => [n > 0 && '\n', drawTokens(tokens)]) ?? code}</pre>;
}

const drawAll = (tokens: Token[]) => (tokens as MarkedToken[]).map(draw);

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'heading':
      return <h3>{drawAll(token.tokens)}</h3>;
    case 'paragraph':
      return <p>{drawAll(token.tokens)}</p>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawAll(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(' ')[0] ?? ''} />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'list': {
      const items = token.items.map(({ tokens }) => h('li', null, drawAll(tokens)));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table': {
      const rows = [token.header, ...token.rows].map((cells, n) =>
        h(
          'tr',
          null,
          ...cells.map(({ tokens, align }) => h(n ? 'td' : 'th', { class: align ?? '' }, drawAll(tokens))),
        ),
      );
      return h('table', null, h('tbody', null, rows));
    }
    case 'link':
      // Where the address is its own label, it is taken as it is written.
      return token.text === token.href
        ? link(token.href, token.text)
        : link(decoded(token.href), drawAll(token.tokens));
    case 'image':
      return link(decoded(token.href), `[image: ${decoded(token.text)}]`);
    case 'text':
      return token.tokens ? drawAll(token.tokens) : decoded(token.raw);
    case 'escape':
      return token.text;
    case 'space':
    case 'def':
      return null;
    default:
      return token.raw;
  }
}

export function Markdown({ text }: { text: string }) {
  try {
    return <div class="markdown">{drawAll(new BoundedLexer().lex(text))}</div>;
  } catch {
    // The text is nested too deeply for the stack, so it is shown unparsed.
    return <p class="verbatim">{text}</p>;
  }
}
