/** The `sandbox` key. A repository's file can only turn the sandbox on. Only the user's can turn it off or widen it. */
import * as z from 'zod';
import { listOf, parsed, section, yesOrNo } from './fields.ts';

const PATH_FORM = 'a path that starts with / or ~/';

const paths = listOf(
  parsed(PATH_FORM, (file) => (/^(\/|~\/|~$)/.test(file) ? file : undefined)),
  'a list of paths, such as [~/datasets]',
).optional();

const names = listOf(
  parsed("a variable's name, such as DATABASE_URL or AWS_*", (name) =>
    /^[A-Za-z_][\w*]*$/.test(name) ? name : undefined,
  ),
  "a list of variables' names, such as [DATABASE_URL]",
).optional();

const spelledOut = (value: unknown) => (typeof value === 'string' ? { enabled: value } : value);

export const userSandbox = z.preprocess(
  spelledOut,
  section(
    { enabled: yesOrNo.optional(), readable: paths, writable: paths, env: names },
    'true, false, or a mapping such as {enabled: true, readable: [~/datasets]}',
  ),
);

/** A repository's `false` is read as saying nothing. */
export const projectSandbox = userSandbox
  .refine(
    ({ enabled, ...grants }) => Object.keys(grants).length === 0,
    'can only be turned on by a repository\nhint: move readable, writable and env to your own config',
  )
  .transform(({ enabled }) => (enabled ? { enabled } : {}));
