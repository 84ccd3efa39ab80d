/** Groups actions into the categories that a user can grant to the coder for a whole conversation. */
import path from 'node:path';
import type { Action } from '../base/action.ts';
import { foldName, type Words } from './match.ts';
import { isStream } from './reach.ts';
import { type ShellPart, splitShell } from './shell.ts';

const INSTALLER =
  /^(npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|cargo|go|gem|bundle|composer|apt|apt-get|dnf|apk|brew|conda)$/;
const INSTALLS = /^(install|i|ci|add|get|sync|update|upgrade|remove|uninstall|dlx)$/;
const SERVES =
  /^(dev|start|serve|server|preview|watch|runserver|http\.server|up|vite|uvicorn|gunicorn|nodemon|http-server)$/;

function categoryOf([file, ...args]: Words): string {
  const name = foldName(path.basename(file ?? ''));
  const operands = args
    .filter((arg) => !arg?.startsWith('-'))
    .slice(0, 2)
    .map((arg) => arg ?? '');
  if (
    /^(rm|rmdir|unlink|shred|rimraf)$/.test(name) ||
    (name === 'git' && /^(clean|rm)$/.test(operands[0] ?? ''))
  )
    return 'delete';
  if (name === 'git' || name === 'gh') return 'git';
  if (
    /^(npx|bunx|uvx)$/.test(name) ||
    ([name, ...operands].some((word) => INSTALLER.test(word)) && operands.some((word) => INSTALLS.test(word)))
  )
    return 'install';
  return [name, ...operands].some((word) => SERVES.test(word)) ? 'servers' : 'shell';
}

function categoriesOfPart(part: ShellPart): string[] {
  if (part.type === 'run') return part.isImplied ? [] : [categoryOf(part.words)];
  const changesNothing =
    part.type === 'set' || part.type === 'read' || (part.type === 'write' && isStream(part.file.text));
  return changesNothing ? [] : ['shell'];
}

/**
 * Lists the categories that must be granted for an action to go ahead unasked. A command needs those of all its parts.
 */
export function categoriesOf(action: Action): string[] {
  switch (action.type) {
    case 'shell':
      return [...new Set(splitShell(action.command).flatMap(categoriesOfPart))];
    case 'write':
      return ['edits'];
    case 'fetch':
      return [`fetch:${URL.canParse(action.url) ? new URL(action.url).hostname : action.url}`];
    case 'tool':
      // Like a search of the files, a search of the web needs no grant. A rule can still stop it.
      return action.name === 'web_search' ? [] : [`tool:${action.name}`];
    default:
      return [];
  }
}
