/**
 * Reads the part of a pod that the user writes. Unlike in muster's config, its values keep their YAML types,
 * as they do for kubectl.
 */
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

// Only the top level is strict, because the cluster itself refuses unknown fields below that.
const templateSchema = z.strictObject(
  {
    apiVersion: z.literal('v1', 'must be v1').optional(),
    kind: z.literal('Pod', 'must be Pod').optional(),
    metadata: mapping({ labels: labelsSchema.optional() }).default({}),
    spec: mapping({ volumes: list, containers: listOf(containerSchema) }).prefault({}),
  },
  'is no part of a pod\nhint: write a pod, or a part of one, with metadata and spec at the top',
);

export type Template = z.infer<typeof templateSchema>;

/** A relative `name` is resolved from the folder of the user's config. With no name, the template is empty. */
export async function readTemplate(paths: Paths, name: string | undefined): Promise<Template> {
  if (name === undefined) return templateSchema.parse({});
  const file = path.resolve(
    path.dirname(paths.userConfig),
    name.replace(/^~(?=\/)/, () => paths.home),
  );
  return readYaml(file, await readTextFile(file), { isTyped: true }).parse(templateSchema);
}
