import type * as z from 'zod';
import { listOf, mappingOf, parsed, section, text, yesOrNo } from './fields.ts';

export const AUTONOMIES = ['ask', 'edits', 'full'] as const;

export type Autonomy = (typeof AUTONOMIES)[number];

export const MODES = ['build', 'plan'] as const;

/** In `plan` mode, the built-in agent may change nothing. */
export type Mode = (typeof MODES)[number];

export type Threshold = { kind: 'share' | 'used' | 'left'; amount: number };

export function parseThreshold(value: string): Threshold | undefined {
  const [, sign, digits = '', percent] =
    /^(-?)\s*(\d[\d_]*(?:\.\d+(?=\s*%))?)\s*(%?)$/.exec(value.trim()) ?? [];
  const amount = Number(digits.replaceAll('_', ''));
  if (!(amount > 0)) return undefined;
  if (percent) return sign || amount > 100 ? undefined : { kind: 'share', amount: amount / 100 };
  return { kind: sign ? 'left' : 'used', amount };
}

const positive = (form: string) =>
  parsed(
    form,
    (value) => (/^\$?\d[\d_]*(\.\d+)?$/.test(value) && Number(value.replace(/[$_]/g, ''))) || undefined,
  ).optional();

const model = parsed('PROVIDER/NAME, such as openai/gpt-5', (id) => id).optional();

const autonomy = parsed('ask, edits or full', (word) =>
  AUTONOMIES.find((known) => known === word.toLowerCase()),
).optional();

const budget = section(
  {
    steps: positive('a number, such as 100'),
    tokens: positive('a number, such as 2000000'),
    cost: positive('dollars, such as 2.50'),
  },
  'limits for one turn, such as {steps: 100, cost: 2}',
).optional();

const profile = section(
  {
    model,
    autonomy,
    budget,
    team: yesOrNo.optional(),
    tools: listOf(text("a tool's name"), 'a list of tools, such as [read_file, search]').optional(),
  },
  'a mapping such as {model: openai/gpt-5, autonomy: edits}',
);

export type Profile = z.infer<typeof profile>;

/** The built-in agent's keys that either config file may set. */
export const CODER_KEYS = {
  model,
  autoCompact: section(
    {
      enabled: yesOrNo.optional(),
      threshold: parsed(
        'a share of the context ("90%"), tokens used ("100000") or tokens left ("-20000")',
        parseThreshold,
      ).optional(),
    },
    'a mapping such as {threshold: "90%"}',
  ).optional(),
  budget,
};

/** These keys decide what the built-in agent may do without asking, so only the user's config may set them. */
export const CODER_USER_KEYS = {
  autonomy,
  browser: section(
    {
      headful: yesOrNo.optional(),
      path: parsed('the path of Chromium or Chrome', (file) => file).optional(),
    },
    'a mapping such as {headful: true, path: /usr/bin/chromium}',
  ).optional(),
  profiles: mappingOf(/^[\w-]+$/, profile, 'names, each with a model, tools or autonomy').optional(),
};
