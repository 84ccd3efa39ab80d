import type * as z from 'zod';
import { timeout } from './checks.ts';
import { listOf, mappingOf, parsed, section, text } from './fields.ts';
import { portRange } from './port-range.ts';

const matching = (form: string, pattern: RegExp) =>
  parsed(form, (value) => (pattern.test(value) ? value : undefined));

const resourceName = (example: string) =>
  matching(`a Kubernetes name, such as ${example}`, /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/);

const quantity = (example: string) =>
  matching(`a quantity, such as ${example}`, /^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$/);

const kubernetes = section(
  {
    context: matching('the name of a kubectl context', /^.+$/).optional(),
    namespace: resourceName('agents').optional(),
    image: matching('an image with node, git, tmux and the program', /^\S+$/),
    cpu: quantity('2 or 500m').optional(),
    memory: quantity('4Gi').optional(),
    secrets: listOf(resourceName('model-keys'), 'a list of secrets, such as [model-keys]').optional(),
    volume: quantity('10Gi').optional(),
    storageClass: resourceName('standard').optional(),
    podTemplate: matching('the path of a YAML file', /^.+$/).optional(),
    startTimeout: timeout.optional(),
  },
  'a mapping such as {namespace: agents, image: my-agents:1}',
);

const HOST_FORM = 'a mapping with either ssh or kubernetes, such as {ssh: me@devbox}';

const host = section(
  {
    // A destination may not start with a dash, because ssh would take it for a flag.
    ssh: matching(
      'what you would give to ssh, such as me@devbox, with any options in ~/.ssh/config',
      /^[\w[][\w.@:/[\]-]*$/,
    ).optional(),
    kubernetes: kubernetes.optional(),
    env: mappingOf(/^[^=\0]+$/, text('text'), 'NAME: value pairs').optional(),
    passEnv: listOf(
      matching("a variable's name", /^\w+$/),
      'a list of names, such as [ANTHROPIC_API_KEY]',
    ).optional(),
    portRange: portRange.optional(),
  },
  HOST_FORM,
).refine(
  (settings) => (settings.ssh === undefined) !== (settings.kubernetes === undefined),
  `must be ${HOST_FORM}`,
);

export type HostSettings = z.infer<typeof host>;

export type KubernetesSettings = z.infer<typeof kubernetes>;

export const hosts = mappingOf(/^\w[\w.-]*$/, host, 'names, each with ssh or kubernetes');
