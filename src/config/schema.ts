import * as z from 'zod';
import { MAX_AGENTS_PER_COMMAND, MAX_POOL } from '../base/limits.ts';
import { adviser } from './adviser.ts';
import { AGENTS_FORM, parseAgentCounts } from './agents-spec.ts';
import { checks, timeout } from './checks.ts';
import { CODER_KEYS, CODER_USER_KEYS } from './coder.ts';
import { listOf, mappingOf, parsed, section, text, yesOrNo } from './fields.ts';
import { hosts } from './hosts.ts';
import { portRange } from './port-range.ts';
import { PROVIDER_KEYS } from './providers.ts';
import { projectSandbox, userSandbox } from './sandbox.ts';

const WORDS_FORM =
  'a list of words, with any placeholder in quotes, such as [aider, --message-file, "{promptFile}"]';

const words = listOf(text(WORDS_FORM), WORDS_FORM);

const pattern = parsed('a regular expression', (source) => {
  try {
    return new RegExp(source, 'u') && source;
  } catch {
    return undefined;
  }
}).optional();

const program = section(
  {
    command: words.refine(([file]) => Boolean(file), `must be ${WORDS_FORM}`).optional(),
    use: parsed('the name of a program that muster knows, such as claude', (name) =>
      name.toLowerCase(),
    ).optional(),
    model: parsed('the name of a model', (name) => name).optional(),
    args: words.optional(),
    env: mappingOf(/^[^=\0]+$/, text('text'), 'NAME: value pairs').optional(),
    status: section(
      { running: pattern, waiting: pattern, ready: pattern },
      'patterns, such as {ready: "^> ?$"}',
    ).optional(),
  },
  'a mapping such as {command: [aider, --yes]} or {use: claude, model: opus}',
);

const joinList = (value: unknown) =>
  Array.isArray(value) && value.every((item) => typeof item === 'string') ? value.join(',') : value;

const wholeNumber = (least: number, most: number, example: number) =>
  parsed(`a whole number from ${least} to ${most}, such as ${example}`, (value) =>
    /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most ? Number(value) : undefined,
  );

const commands = (example: string) =>
  listOf(text(`a shell command, such as: ${example}`), `a shell command, or a list of them`);

const PORT_NAMES_FORM = 'a list of different names, such as [api, db]';

const portNames = listOf(
  parsed('a name of letters, digits and _, such as api', (name) =>
    /^[a-z][\w-]*$/i.test(name) ? name.toLowerCase().replaceAll('-', '_') : undefined,
  ),
  PORT_NAMES_FORM,
).refine((names) => new Set(names).size === names.length, `must be ${PORT_NAMES_FORM}`);

export const BRANCH_PLACEHOLDERS = ['name', 'project', 'hash', 'timestamp', 'date', 'batch', 'slug'] as const;

const branchTemplate = parsed(
  `a template such as "agents/{name}", with any of ${BRANCH_PLACEHOLDERS.map((name) => `{${name}}`).join(' ')}`,
  (template) => {
    const rest = BRANCH_PLACEHOLDERS.reduce((left, name) => left.replaceAll(`{${name}}`, ''), template);
    return /[{}]/.test(rest) ? undefined : template;
  },
);

/** The keys of a project's config. The user's config may set them too, as defaults. */
export const PROJECT_KEYS = {
  devCommand: text('a shell command, such as: npm run dev -- --port $PORT').optional(),
  portRange: portRange.optional(),
  defaultAgents: z.preprocess(joinList, parsed(AGENTS_FORM, parseAgentCounts)).optional(),
  agents: mappingOf(/^[^,:]+$/, program, 'names without "," or ":", each with its settings').optional(),
  ports: portNames.optional(),
  copy: listOf(
    text('a pattern as in .gitignore'),
    'a list of patterns, such as [.env, node_modules]',
  ).optional(),
  setup: commands('npm install').optional(),
  teardown: commands('docker compose down').optional(),
  worktreeRoot: parsed('the path of a folder', (folder) => folder).optional(),
  branchName: branchTemplate.optional(),
  notify: text('a shell command, such as: notify-send muster "$MUSTER_MESSAGE"').optional(),
  check: checks.optional(),
  checkTimeout: timeout.optional(),
  reviewer: adviser.optional(),
  commitMessage: adviser.optional(),
  squash: yesOrNo.optional(),
  maxRunning: wholeNumber(1, 9999, 4).optional(),
  team: section(
    { maxWorkers: wholeNumber(1, MAX_AGENTS_PER_COMMAND, 4).optional() },
    'a mapping such as {maxWorkers: 4}',
  ).optional(),
  pool: wholeNumber(0, MAX_POOL, 4).optional(),
  setupInputs: listOf(text('a pattern'), 'a list of patterns, such as [package-lock.json, proto]').optional(),
  sandbox: projectSandbox.optional(),
  ...CODER_KEYS,
  keepDays: wholeNumber(0, 36_500, 30).optional(),
};

const FILE_FORM = '"key: value" lines, such as "portRange: 3000-3010"';

const RULE_FORM = 'a rule for one command, such as "git push", with no |, ;, & or >';

const rules = listOf(
  parsed(RULE_FORM, (rule) => (rule === '' || /[|;&<>\n]/.test(rule) ? undefined : rule)),
  'a list of rules, such as [npm test, git status]',
).optional();

/** Only the user's config may set these keys, because someone else may have written a repository's. */
export const USER_KEYS = {
  ...CODER_USER_KEYS,
  ...PROVIDER_KEYS,
  hosts: hosts.optional(),
  approvals: section(
    { allow: rules, ask: rules, deny: rules, defaults: yesOrNo.optional() },
    'lists under allow, ask and deny',
  ).optional(),
};

export const projectSchema = section(PROJECT_KEYS, FILE_FORM);

export const userSchema = section(
  { ...PROJECT_KEYS, ...USER_KEYS, sandbox: userSandbox.optional() },
  FILE_FORM,
);

export type Settings = z.infer<typeof userSchema>;

export type ProgramSettings = z.infer<typeof program>;
