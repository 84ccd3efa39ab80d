import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../../base/error.ts';
import { isInside, parseJson } from '../../../base/files.ts';
import { fitsArgument } from '../../../base/limits.ts';
import { readWithin } from '../../../sandbox/agent-folder.ts';
import { SANDBOX_VARIABLE } from '../../../sandbox/workspace.ts';
import type { Launch, LaunchPlan } from '../../adapter.ts';
import { HOOK_VARIABLE, hookCommand } from '../../events.ts';
import { readUsersFile } from '../../sandboxed/plan.ts';
import { flagValue, withoutFlags } from '../flags.ts';
import statusLineScript from './status-line.sh?raw';

/**
 * The hooks to install. True means that only the event's name is logged, without its payload. None of them runs around
 * every tool call, so they don't slow a busy agent.
 */
const HOOKS = {
  SessionStart: false,
  UserPromptSubmit: true,
  PermissionRequest: false,
  Stop: false,
  StopFailure: false,
};

const settingsSchema = z.looseObject({
  hooks: z.record(z.string(), z.array(z.unknown())).optional(),
  statusLine: z.looseObject({ command: z.string() }).optional(),
});
const statusLineSchema = settingsSchema.pick({ statusLine: true });

/** A sandboxed agent could replace a file in its worktree with a link to one that it isn't meant to read. */
function readText({ worktree, env }: Launch, file: string): string | undefined {
  const isAgents = env[SANDBOX_VARIABLE] && isInside(worktree, file);
  return isAgents ? readWithin(worktree, file)?.toString() : readUsersFile(file);
}

/** Reads the settings that the user gave with --settings. Returns undefined if they name a file that can't be read. */
function givenSettings(value: string | undefined, request: Launch) {
  if (value === undefined) return {};
  const text = value.trimStart().startsWith('{')
    ? value
    : readText(request, path.resolve(request.worktree, value));
  if (text === undefined) return undefined;
  const settings = parseJson(settingsSchema, text);
  if (settings) return settings;
  throw new MusterError('usage', 'What claude is given with --settings is not a JSON object of settings.', {
    hint: 'correct it; muster has to add its hooks to it',
  });
}

/** Finds the status line that the user's settings files would show without muster's. */
function configuredStatusLine(request: Launch, configDir: string) {
  const { worktree, env, own = [] } = request;
  const sources = flagValue(own, '--setting-sources') ?? 'user,project,local';
  const files = [
    ['local', path.join(worktree, '.claude/settings.local.json')],
    ['local', path.join(env.MUSTER_CHECKOUT ?? worktree, '.claude/settings.local.json')],
    ['project', path.join(worktree, '.claude/settings.json')],
    ['user', path.join(configDir, 'settings.json')],
  ] as const;
  return files
    .filter(([source]) => sources.includes(source))
    .map(([, file]) => parseJson(statusLineSchema, readText(request, file))?.statusLine)
    .find(Boolean);
}

function promptPlan({ prompt, promptFile }: Launch): { words: string[]; stdin?: string } {
  if (prompt === '') return { words: [] };
  // Even after --, a prompt such as "update" would be taken for a subcommand.
  const word = /^[\w-]+$/.test(prompt) ? `${prompt} ` : prompt;
  return fitsArgument(word) ? { words: ['--', word] } : { words: [], stdin: promptFile };
}

export function launch(request: Launch): LaunchPlan {
  const { model, conversation, fork, dir, worktree, env } = request;
  const configDir = path.resolve(worktree, env.CLAUDE_CONFIG_DIR || path.join(env.HOME ?? '/', '.claude'));
  const { words, stdin } = promptPlan(request);
  const args = [
    ...(model === undefined ? [] : ['--model', model]),
    ...(conversation === undefined ? [] : ['--resume', conversation]),
    ...(fork === undefined ? [] : ['--resume', fork, '--fork-session']),
    ...words,
  ];
  // These flags chose the first conversation. On a resume they would select a different one, or be refused.
  const firstOnly = ['--session-id', '--resume', '-r', '--continue', '-c', '--fork-session', '--from-pr'];
  const own = withoutFlags(request.own ?? [], (conversation ?? fork) === undefined ? [] : firstOnly);
  const notes = { configDir, ...(fork && { fork }) };

  // Claude Code uses only the last --settings, so the user's settings and muster's are merged into one file.
  const given = givenSettings(flagValue(own, '--settings'), request);
  // The agent's setup may still create the missing file, so the user's flag is kept and muster's hooks are given up.
  if (!given) return { own, args, stdin, notes };

  const hooks = { ...given.hooks };
  for (const [name, bare] of Object.entries(HOOKS))
    hooks[name] = [
      ...(hooks[name] ?? []),
      { hooks: [{ type: 'command', command: hookCommand(name, bare) }] },
    ];
  const shown = given.statusLine ?? configuredStatusLine(request, configDir);
  const statusLine = {
    ...shown,
    type: 'command',
    command: `/bin/sh "\${${HOOK_VARIABLE}%/*}/status-line.sh"`,
  };
  return {
    own: withoutFlags(own, ['--settings']),
    args: ['--settings', path.join(dir, 'claude-settings.json'), ...args],
    env: { MUSTER_STATUS_LINE: shown?.command ?? '' },
    files: {
      'claude-settings.json': JSON.stringify({ ...given, hooks, statusLine }),
      'status-line.sh': statusLineScript,
    },
    stdin,
    notes,
  };
}
