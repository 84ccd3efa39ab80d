/**
 * This folder declares the operations that other programs can ask of the fleet. An operation is a use case together
 * with its input schema and its effect. The MCP server derives its fleet tools from these declarations, and the web
 * server its routes. The command line calls the use cases directly, so that each command loads only its own.
 */
import type * as z from 'zod';
import type { Context } from '../fleet/context.ts';
import { type Refusal, refuseFlagLike } from './model-input.ts';

/** An operation only `reads`, or `adds` to what exists, or `changes` or removes something that exists. */
export type Effect = 'reads' | 'adds' | 'changes';

export type InputKey<Schema extends z.ZodObject> = keyof Schema['shape'] & string;

export type UseCase<Schema extends z.ZodObject, Result = unknown> = (
  ctx: Context,
  input: z.input<Schema>,
) => Promise<Result>;

export type Operation<Schema extends z.ZodObject, Run extends UseCase<Schema>> = {
  effect: Effect;
  /** The schema with which `run` checks its own input. */
  input: Schema;
  run: Run;
  /** The inputs that a model may set only with the user's consent, each with the reason, to follow its name. */
  privileged?: { [Key in InputKey<Schema>]?: string };
  /** The inputs that become arguments of git. A model's value for one must not look like a flag. */
  revisions?: InputKey<Schema>[];
  /** Refuses any other input through which a model could choose what is run. */
  guard?(ctx: Context, input: z.input<Schema>, refusal: Refusal): Promise<void>;
};

/** Has the compiler check that the schema, the use case and the named inputs belong together. */
export const defineOperation = <Schema extends z.ZodObject, Run extends UseCase<Schema>>(
  operation: Operation<Schema, Run>,
) => operation;

/** Throws `refusal` if `input` holds anything that a model may ask for only with the user's consent. */
export async function checkModelInput<Schema extends z.ZodObject>(
  ctx: Context,
  operation: Operation<Schema, UseCase<Schema>>,
  input: z.input<Schema>,
  refusal: Refusal,
): Promise<void> {
  const given: Record<string, unknown> = input;
  for (const [key, reason] of Object.entries(operation.privileged ?? {})) {
    // Giving the default, as in `force: false`, asks for nothing. `check: false` is no default: it turns checks off.
    const isSet = given[key] !== undefined && given[key] !== operation.input.shape[key].parse(undefined);
    if (isSet) throw refusal(`${key} ${reason}`, `leave out ${key}`);
  }
  for (const key of operation.revisions ?? []) refuseFlagLike(key, given[key], refusal);
  await operation.guard?.(ctx, input, refusal);
}
