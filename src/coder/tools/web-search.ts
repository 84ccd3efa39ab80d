import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import { findKey } from '../base/keys.ts';
import { clip, oneLine } from './bounds.ts';
import { deadlineAfter, request, webAddress } from './http.ts';
import { defineTool, type ToolContext } from './tool.ts';

const DEEPSEEK = { url: 'https://api.deepseek.com/anthropic', model: 'deepseek-v4-flash', seconds: 90 };
const DUCKDUCKGO = { url: 'https://lite.duckduckgo.com', seconds: 30 };
const MAX_RESULTS = 10;
const MAX_FIELD_CHARS = 1000;
const MAX_SUMMARY_CHARS = 6000;

type Result = { title: string; url: string; snippet: string };
type Answer = { source: string; results: Result[]; summary?: string };

/**
 * Only these fields are kept. The reply's `encrypted_content` is of no use to the model, and would fill its context.
 */
const hostedReply = z.object({
  content: z.array(
    z.object({ type: z.string(), text: z.string().nullish(), content: z.unknown().optional() }),
  ),
});
const hostedItem = z.object({ url: z.string(), title: z.string().nullish() });
const hostedError = z.object({ error_code: z.string() });
const apiError = z.object({ error: z.object({ message: z.string() }) });

const under = (base: string, rest: string) => webAddress(base.replace(/\/+$/, '') + rest);

async function askDeepSeek(context: ToolContext, key: string, query: string): Promise<Answer> {
  const { runtime } = context;
  const failure = (reason: string) =>
    new MusterError('failed', `DeepSeek's search failed: ${clip(runtime.redact(reason), MAX_FIELD_CHARS)}`);
  const url = under(runtime.env.DEEPSEEK_SEARCH_BASE_URL || DEEPSEEK.url, '/v1/messages');
  const reply = await request(url, deadlineAfter(DEEPSEEK.seconds, context), {
    method: 'POST',
    headers: {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      'anthropic-version': '2023-06-01',
    },
    body: JSON.stringify({
      model: runtime.env.DEEPSEEK_SEARCH_MODEL || DEEPSEEK.model,
      max_tokens: 2000,
      messages: [{ role: 'user', content: `Search the web, then sum up briefly what you found: ${query}` }],
      tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 3 }],
      tool_choice: { type: 'tool', name: 'web_search' },
    }),
  });
  const body = reply.body.toString();
  if (!reply.ok)
    throw failure(`HTTP ${reply.status} ${parseJson(apiError, body)?.error.message ?? ''}`.trim());
  const blocks = parseJson(hostedReply, body)?.content;
  if (!blocks) throw failure("its reply can't be read");
  const items = blocks.flatMap(({ type, content }) => (type === 'web_search_tool_result' ? content : []));
  const results = items
    .flatMap((item) => hostedItem.safeParse(item).data ?? [])
    .map(({ url, title }) => ({ url, title: title ?? '', snippet: '' }));
  const [problem] = items.flatMap((item) => hostedError.safeParse(item).data ?? []);
  if (problem && results.length === 0) throw failure(problem.error_code);
  const summary = blocks.map(({ type, text }) => (type === 'text' && text) || '').join('');
  return { source: 'DeepSeek', results, summary };
}

/** Unwraps a link that redirects through DuckDuckGo. Returns undefined for an advertisement. */
function destination(href: string): string | undefined {
  if (!URL.canParse(href, DUCKDUCKGO.url)) return undefined;
  const link = new URL(href, DUCKDUCKGO.url);
  if (!/(^|\.)duckduckgo\.com$/.test(link.hostname)) return link.href;
  const target = link.searchParams.get('uddg');
  return target ? destination(target) : undefined;
}

async function readLitePage(html: string): Promise<Result[]> {
  const { DomUtils, parseDocument } = await import('htmlparser2');
  const results: Result[] = [];
  for (const element of DomUtils.findAll(({ attribs }) => 'class' in attribs, parseDocument(html).children)) {
    const classes = element.attribs.class?.split(/\s+/) ?? [];
    const last = results.at(-1);
    if (classes.includes('result-link')) {
      const url = destination(element.attribs.href ?? '') ?? '';
      results.push({ title: DomUtils.textContent(element), url, snippet: '' });
    } else if (last && classes.includes('result-snippet')) last.snippet = DomUtils.textContent(element);
  }
  return results.filter(({ url }) => url);
}

async function askDuckDuckGo(context: ToolContext, query: string): Promise<Answer> {
  const { runtime } = context;
  const url = under(
    runtime.env.DUCKDUCKGO_BASE_URL || DUCKDUCKGO.url,
    `/lite/?${new URLSearchParams({ q: query })}`,
  );
  const { status, body } = await request(url, deadlineAfter(DUCKDUCKGO.seconds, context));
  const results = await readLitePage(body.toString());
  // DuckDuckGo answers a suspected robot with a puzzle, which must not be mistaken for a search with no results.
  if (status !== 200 || (results.length === 0 && body.includes('anomaly-modal'))) {
    throw new MusterError('failed', `DuckDuckGo refused the search (HTTP ${status}).`, {
      hint: 'try later; the user can also set a search key with: muster key deepseek_search',
    });
  }
  return { source: 'DuckDuckGo', results };
}

function show({ source, results, summary = '' }: Answer): string {
  const distinct = [...new Map(results.map((result) => [result.url, result])).values()];
  const entries = distinct
    .slice(0, MAX_RESULTS)
    .map(({ title, url, snippet }) =>
      [title, url, snippet]
        .flatMap((field) => clip(oneLine(field), MAX_FIELD_CHARS, 'fetch the page') || [])
        .join('\n'),
    );
  const cut = distinct.length - entries.length;
  const heading = `[results from ${source}: ${entries.length}${cut > 0 ? `; ${cut} more cut; narrow the query` : ''}]`;
  return [heading, ...entries, clip(summary.trim(), MAX_SUMMARY_CHARS, 'fetch the pages above')]
    .filter(Boolean)
    .join('\n\n');
}

export const webSearch = defineTool({
  name: 'web_search',
  kind: 'fetch',
  description:
    'Search the web, for titles, addresses and summaries. The query leaves this machine: put no secret in it.',
  input: z.object({ query: z.string().trim().min(1).max(500) }),
  prepare: ({ query }, context) => ({
    title: `search the web for ${query}`,
    action: { type: 'tool', name: 'web_search' },
    async run() {
      // With a key, a failure doesn't fall back to DuckDuckGo, because the user has chosen who sees their queries.
      const key = findKey(context.runtime, 'deepseek_search');
      return { text: show(await (key ? askDeepSeek(context, key, query) : askDuckDuckGo(context, query))) };
    },
  }),
});
