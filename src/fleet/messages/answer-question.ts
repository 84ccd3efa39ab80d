/** `muster answer` answers a question that offers choices. */
import * as z from 'zod';
import { findAdapter } from '../../agents/programs/index.ts';
import { MusterError } from '../../base/error.ts';
import { findAgent } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { defineStep } from '../remote-steps.ts';
import { type RequestJson, requestJsonSchema, toRequestJson } from '../status/agent-json.ts';
import { cannotAnswer, openRequest, withRequest } from './open-request.ts';

export const questionInput = z.object({
  name: z.string(),
  /** Each is a choice's number, its label, or a start of the label that no other has. */
  choices: z.array(z.string()).min(1),
  /** The id of the request that the caller has seen. */
  request: z.string().optional(),
});

const answeredSchema = z.object({
  request: requestJsonSchema,
  chosen: z.array(z.string()),
  /** What the agent asks straight afterwards, such as the next of several questions. */
  next: requestJsonSchema.nullable(),
});

export type AnsweredQuestion = { name: string } & z.infer<typeof answeredSchema>;

/** Gives the numbers of the choices that were typed, counted from 1. */
export function numbersOf(typed: readonly string[], labels: readonly string[], multiple = false): number[] {
  const plain = (text: string) => text.trim().replace(/\s+/g, ' ').toLowerCase();
  const hint = `choose from: ${labels.map((label, n) => `${n + 1}. ${label}`).join('  ')}`;
  const where = (matches: (label: string) => boolean) =>
    labels.flatMap((label, n) => (matches(plain(label)) ? n + 1 : []));
  const candidates = (word: string) => {
    // A number in the list is always that place in it, even if another choice's label is that number.
    if (/^[1-9]$/.test(word) && Number(word) <= labels.length) return [Number(word)];
    const exact = where((label) => label === word);
    return exact.length > 0 || /^\d*$/.test(word) ? exact : where((label) => label.startsWith(word));
  };
  const find = (word: string) => {
    const [number, other] = candidates(plain(word));
    if (number !== undefined && other === undefined) return number;
    const fault = number === undefined ? 'is not one of the choices' : 'could be several of the choices';
    throw new MusterError('usage', `"${word}" ${fault}, so nothing was answered.`, { hint });
  };
  // A label of several words needs no quotes.
  const whole = typed.join(' ');
  const words =
    candidates(plain(whole)).length === 1
      ? [whole]
      : typed.flatMap((word) => (/^\d(,\d)+$/.test(word) ? word.split(',') : word));
  const numbers = [...new Set(words.map(find))].sort();
  if (multiple || numbers.length === 1) return numbers;
  throw new MusterError('usage', 'This question takes only one choice, so nothing was answered.', { hint });
}

export const chooseAnswer = defineStep({
  name: 'choose',
  input: z.object({ id: z.string(), typed: z.array(z.string()) }),
  output: answeredSchema,
  uncertainty: ({ name }) => `${name} got the answer`,
  async run(ctx, agent, { id, typed }) {
    let chosen: string[] = [];
    const { request, next } = await withRequest(ctx, agent, id, (open, channel) => {
      const choose = findAdapter(agent.program.adapter)?.choose;
      if (!choose || !open.choices) throw cannotAnswer(agent, open, 'is not offering choices');
      const labels = open.choices.map(({ label }) => label);
      const numbers = numbersOf(typed, labels, open.multiple);
      chosen = labels.filter((_, n) => numbers.includes(n + 1));
      return choose(channel(), open, numbers);
    });
    return { request, chosen, next };
  },
});

/** The question that an agent has open. Throws if it has none, or one without choices. */
export async function readQuestion(
  ctx: Context,
  name: string,
): Promise<{ name: string; request: RequestJson }> {
  const agent = await findAgent(ctx, name);
  const request = await openRequest(ctx, agent);
  if (!request.choices) throw cannotAnswer(agent, request, 'is not offering choices');
  return { name: agent.name, request: toRequestJson(request) };
}

export async function answerQuestion(
  ctx: Context,
  input: z.input<typeof questionInput>,
): Promise<AnsweredQuestion> {
  const { name, choices, request } = parseInput(questionInput, input);
  const agent = await findAgent(ctx, name);
  const id = request ?? (await openRequest(ctx, agent)).id;
  return { name: agent.name, ...(await chooseAnswer(ctx, agent, { id, typed: choices })) };
}
