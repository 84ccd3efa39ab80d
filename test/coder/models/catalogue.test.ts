import fs from 'node:fs';
import { expect, test } from 'vitest';
import { factsOf } from '../../../src/coder/models/catalogue.ts';
import { scriptedModel } from '../../support/open-model.ts';

/** The names in a union type of an installed SDK. */
function namesIn(file, type) {
  const source = fs.readFileSync(new URL(`../../../node_modules/${file}`, import.meta.url), 'utf8');
  const [union] = new RegExp(`export type ${type} =[^;]*`).exec(source);
  return union.match(/(?<=')[\w.-]+(?=')/g);
}

/** The aliases for ChatGPT's own models are not meant for agents. */
const isRecentGpt = (name) => Number(/^gpt-(\d+(\.\d+)?)/.exec(name)?.[1]) >= 5.2 && !name.includes('-chat');

test.each([
  ['anthropic', namesIn('@anthropic-ai/sdk/resources/messages/messages.d.ts', 'Model')],
  ['openai', namesIn('openai/resources/shared.d.ts', 'ChatModel').filter(isRecentGpt)],
])("the catalogue has a context size and prices for the models in %s's SDK", (provider, names) => {
  const unknown = names.filter((name) => {
    const { context, prices } = factsOf({ config: {} }, { provider, isCustom: false }, name);
    return !context || !prices;
  });
  expect(names.length).toBeGreaterThan(5);
  expect(unknown).toEqual([]);
});

test.each([
  ['openai/gpt-5.6-terra', { input: 100_000, cached: 50_000, written: 40_000, output: 10_000 }, 0.25],
  ['openai/gpt-5.6-terra', { input: 300_000, output: 10_000 }, 1.38],
  ['anthropic/claude-haiku-5-5', { input: 100_000, output: 10_000 }, 0.015],
  ['anthropic/claude-haiku-5-5', { input: 200_000, output: 10_000 }, 0.125],
])('%s, for %j, costs $%d', async (id, usage, dollars) => {
  const { complete } = await scriptedModel(id, [{ usage }], { official: true });
  expect((await complete()).usage.costUsd).toBeCloseTo(dollars, 6);
});
