/** The part of a pod that the user writes. Unlike config it is typed YAML, as kubectl would read it. */
import path from 'node:path';
import * as z from 'zod';
import { readTextFile } from '../../base/read-text.ts';
import { readYaml } from '../../config/yaml.ts';
import type { Paths } from '../../state/paths.ts';

const listOf = <T>(item: z.ZodType<T>) => z.array(item, 'must be a list').default([]);
const list = listOf(z.unknown());
const mapping = <Shape extends z.ZodRawShape>(shape: Shape) => z.looseObject(shape, 'must be a mapping');

const containerSchema = mapping({
  env: list,
  envFrom: list,
  volumeMounts: list,
  resources: mapping({ requests: mapping({}).optional() }).optional(),
});

const labelsSchema = z.record(z.string(), z.string('must be text, so quote it'), 'must be a mapping');

// Below the top, the cluster refuses what it doesn't know.
export const templateSchema = z.strictObject(
  {
    apiVersion: z.literal('v1', 'must be v1').optional(),
    kind: z.literal('Pod', 'must be Pod').optional(),
    metadata: mapping({ labels: labelsSchema.optional() }).default({}),
    spec: mapping({ volumes: list, containers: listOf(containerSchema) }).prefault({}),
  },
  'is no part of a pod\nhint: write a pod, or a part of one, with metadata and spec at the top',
);

export type Template = z.infer<typeof templateSchema>;

/** A relative `name` is beside the user's config. */
export async function readTemplate(paths: Paths, name: string | undefined): Promise<Template> {
  if (name === undefined) return templateSchema.parse({});
  const file = path.resolve(
    path.dirname(paths.userConfig),
    name.replace(/^~(?=\/)/, () => paths.home),
  );
  return readYaml(file, await readTextFile(file), { isTyped: true }).parse(templateSchema);
}
