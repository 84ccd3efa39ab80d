/** This folder reads and writes what muster stores in its data folder. This file says where each thing is. */

import os from 'node:os';
import path from 'node:path';
import type { Env } from '../base/env.ts';

export type Paths = ReturnType<typeof resolvePaths>;

/** Returns a short, stable file name for a repository, or for any other path. */
export function repositoryKey(gitDir: string): string {
  // The module is loaded here, because an `ls` that the service answers needs no key.
  const crypto = process.getBuiltinModule('node:crypto');
  return crypto.createHash('sha256').update(gitDir).digest('hex').slice(0, 16);
}

export function resolvePaths(env: Env) {
  const home = env.HOME || os.homedir();
  // The XDG specification says to ignore a relative path.
  const xdg = (name: string, fallback: string) => {
    const value = env[name];
    return value && path.isAbsolute(value) ? value : path.join(home, fallback);
  };
  const data = path.join(xdg('XDG_DATA_HOME', '.local/share'), 'muster');
  return {
    home,
    data,
    userConfig: path.join(xdg('XDG_CONFIG_HOME', '.config'), 'muster', 'config.yaml'),
    state: path.join(data, 'state.json'),
    audit: path.join(data, 'approvals.jsonl'),
    /** The project settings that the user has trusted, by repository. */
    trust: path.join(data, 'trust'),
    trustBeginning: path.join(data, 'trust-began.json'),
    worktrees: path.join(data, 'worktrees'),
    trash: path.join(data, 'trash'),
    /** Texts that the user is writing in their editor, or wrote for a command that then failed. */
    drafts: path.join(data, 'drafts'),
    agents: path.join(data, 'agents'),
    agent: (id: string) => path.join(data, 'agents', id),
    /** What a workspace's sandbox keeps between commands. `owner` is an agent's id, or a trial's or spare's name. */
    sandbox: (owner: string) => path.join(data, 'sandboxes', owner),
    repositories: path.join(data, 'repositories'),
    repository: (gitDir: string) => path.join(data, 'repositories', repositoryKey(gitDir)),
    /** A killed agent's metadata, for as long as it can be brought back. */
    archive: (gitDir: string, id: string) =>
      path.join(data, 'repositories', repositoryKey(gitDir), 'killed', id),
    /** The built-in agent's conversations and notes, by work folder. */
    projects: path.join(data, 'projects'),
    project: (folder: string) => path.join(data, 'projects', repositoryKey(folder)),
    /** A file for each conversation that is open, which names its socket. */
    live: path.join(data, 'live'),
    /** The files with which this data folder reaches its hosts. */
    hosts: path.join(data, 'hosts'),
    /** The background service's socket, card and log. */
    service: path.join(data, 'service'),
    serviceCard: path.join(data, 'service', 'card.json'),
    serviceLog: path.join(data, 'service', 'log'),
    /** This exists from when a command starts the service until that is ready. */
    serviceStarting: path.join(data, 'service.starting'),
    /** A file for each refill of a warm pool that the service has yet to finish. */
    refills: path.join(data, 'refills'),
    /** Use the functions of `locks.ts`, which name every lock. */
    lock: (name: string) => path.join(data, 'locks', name),
  };
}

/**
 * Returns the paths of the data folder that contains an agent's folder. On a host, that is not the user's usual one.
 */
export const pathsAround = (agentDir: string, env: Env) =>
  resolvePaths({ ...env, XDG_DATA_HOME: path.resolve(agentDir, '../../..') });
