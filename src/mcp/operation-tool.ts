/** Derives an MCP tool from an operation: its schema, its annotations and what the permission policy refuses. */
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import type { Refusal } from '../operations/model-input.ts';
import { checkModelInput, type InputKey, type Operation, type UseCase } from '../operations/operation.ts';
import type { ToolOutcome } from './result.ts';
import { type Call, defineTool, HOW_TO_ALLOW, type McpTool, policyInput } from './tool.ts';

/** Some of an operation's inputs, each with its description. An empty description is not published. */
type Offered<Schema extends z.ZodObject> = { [Key in InputKey<Schema>]?: string };

type ToolSpec<Schema extends z.ZodObject, Result, Extra extends z.ZodRawShape> = {
  name: string;
  description: string;
  /** The inputs that a model may give. An input that is added to the operation reaches no model until it is here. */
  offers: Offered<Schema>;
  /** The inputs that the operation lacks, or takes in another form. */
  extra?: Extra;
  /** Gives the operation's inputs that follow from `extra`, or that are always the same. */
  adapt?(extra: z.output<z.ZodObject<Extra>>): Partial<z.input<Schema>>;
  /** What the policy "allow" permits besides the operation's privileged inputs. */
  alsoAllows?: string;
  present(result: Result, call: Call, extra: z.output<z.ZodObject<Extra>>): ToolOutcome;
};

const refusal: Refusal = (reason, instead) =>
  new MusterError('usage', `The permission policy refuses this: ${reason}. Nothing was done.`, {
    hint: `${instead}; or, ${HOW_TO_ALLOW}`,
  });

const snakeCase = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** The offered inputs as a tool publishes them: named in snake case, and with defaults left to the use case. */
export function publishedInputs<Schema extends z.ZodObject>(
  { input, privileged = {} }: Pick<Operation<Schema, UseCase<Schema>>, 'input' | 'privileged'>,
  offers: Offered<Schema>,
): Record<string, z.ZodType> {
  const entries = Object.entries<string | undefined>(offers).map(([key, about]) => {
    const declared: z.ZodType = input.shape[key];
    const schema = declared instanceof z.ZodDefault ? z.optional(declared.unwrap()) : declared;
    const description = key in privileged ? `${about}. Needs the policy "allow"` : about;
    return [snakeCase(key), description ? schema.describe(description) : schema];
  });
  return Object.fromEntries(entries);
}

export function operationTool<Schema extends z.ZodObject, Result, Extra extends z.ZodRawShape>(
  operation: Operation<Schema, UseCase<Schema, Result>>,
  tool: ToolSpec<Schema, Result, Extra>,
): McpTool {
  const allowed = [...Object.keys(operation.privileged ?? {}), tool.alsoAllows].filter(Boolean);
  const extraSchema = z.object(tool.extra as Extra);
  const inputs: Record<string, z.core.$ZodType> = {
    ...publishedInputs(operation, tool.offers),
    ...tool.extra,
    ...(allowed.length > 0 && policyInput(allowed.join(', and '))),
  };
  return defineTool({
    name: tool.name,
    description: tool.description,
    effect: operation.effect,
    input: inputs,
    async run(call, given) {
      const extra = extraSchema.parse(given);
      const offered = Object.keys(tool.offers).map((key) => [key, given[snakeCase(key)]]);
      const input: z.input<Schema> = { ...Object.fromEntries(offered), ...tool.adapt?.(extra) };
      if (call.policy !== 'allow') await checkModelInput(call, operation, input, refusal);
      return tool.present(await operation.run(call, input), call, extra);
    },
  });
}
