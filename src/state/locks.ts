/**
 * Every lock that muster takes, and the order in which to take them. `base/lock.ts` has the mechanism. Each function
 * here returns the path to hand to it. The names must not change, since two versions may share a data folder.
 *
 * Two commands must never each hold a lock that the other waits for. So a command that holds a lock may wait only
 * for one from a later row:
 *
 * 1. Locks that make a process the only one of its kind: service, conversation, auto-approval.
 * 2. Locks on a whole repository or queue: landing, scheduling, admission, pool.
 * 3. Agents, in the order of their ids.
 * 4. Locks on one resource: snapshot, input, windows, spare, trial.
 * 5. Locks under which no other is taken: all the rest.
 *
 * The order doesn't apply to `tryLock`, which never waits, nor to the lock of something whose id the command has
 * just made up, which nobody else can hold.
 */

import { type Paths, repositoryKey } from './paths.ts';

// 1. The only process of its kind.

/** Held by the background service. */
export const serviceLock = (paths: Paths) => paths.lock('service');

/** Held by the process that has one of the built-in agent's conversations open. */
export const conversationLock = (paths: Paths, id: string) => paths.lock(`conversation-${id}`);

/** Held by the `auto` that is deciding on an agent's request for permission. Meanwhile the request isn't announced. */
export const autoApprovalLock = (paths: Paths, agentId: string) => paths.lock(`auto-${agentId}`);

/** Held by the process that is landing one of a repository's tasks, or sending its work back. */
export const taskStepLock = (paths: Paths, gitDir: string) =>
  paths.lock(`task-step-${repositoryKey(gitDir)}`);

// 2. A repository or the queue.

/** Held while a command moves a repository's branches or undoes an entry of its history. */
export const landingLock = (paths: Paths, gitDir: string) => landingLockByKey(paths, repositoryKey(gitDir));

/** The landing lock, for a caller that knows the repository only by its `repositoryKey`. */
export const landingLockByKey = (paths: Paths, key: string) => paths.lock(`landing-${key}`);

/** Held while a repository's tasks are added, started, retried or cancelled. */
export const schedulingLock = (paths: Paths, gitDir: string) =>
  paths.lock(`scheduling-${repositoryKey(gitDir)}`);

/** Held while a command counts the working agents and launches queued ones. */
export const admissionLock = (paths: Paths) => paths.lock('admission');

/** Held while a repository's pool of spare worktrees is filled or emptied. */
export const poolLock = (paths: Paths, gitDir: string) => paths.lock(`pool-${repositoryKey(gitDir)}`);

// 3. An agent.

/** Held by the command that is changing an agent. A recorded intent whose lock is free was left by a dead command. */
export const agentLock = (paths: Paths, agentId: string) => paths.lock(`agent-${agentId}`);

// 4. One resource.

/** Held while a remote agent's snapshot is fetched or dropped. */
export const snapshotLock = (paths: Paths, agentId: string) => paths.lock(`snapshot-${agentId}`);

/** Held while a message or a key is sent to an agent's program, so that two senders don't mix their text. */
export const inputLock = (paths: Paths, agentId: string) => paths.lock(`input-${agentId}`);

/** Held while `run` opens or closes a window of an agent's session. */
export const windowsLock = (paths: Paths, agentId: string) => paths.lock(`windows-${agentId}`);

/** Held while a spare worktree is made, taken or removed. Its id starts with `spare-`. */
export const spareLock = (paths: Paths, spareId: string) => paths.lock(spareId);

/** Held for as long as a trial worktree is in use. Its name starts with `check-`. */
export const trialLock = (paths: Paths, trialName: string) => paths.lock(trialName);

// 5. No other lock is taken under these.

/** Held while `state.json` is changed. Unlike the others, this lock lies beside the file that it guards. */
export const stateLock = (paths: Paths) => paths.state;

/** Held while a repository's `tasks.json` is changed. */
export const tasksLock = (paths: Paths, gitDir: string) => paths.lock(`tasks-${repositoryKey(gitDir)}`);

/** Held while a worktree is added to or removed from a repository, which git can't do concurrently. */
export const worktreeListLock = (paths: Paths, gitDir: string) =>
  paths.lock(`worktrees-${repositoryKey(gitDir)}`);

/** Held while a sandbox's private git folder and its repository are brought up to date with each other. */
export const exchangeLock = (paths: Paths, owner: string) => paths.lock(`exchange-${owner}`);

/** Held while a watcher records that it is the one to announce some events. */
export const noticesLock = (paths: Paths) => paths.lock('notices');

/** Held on a host while its mirror of a repository is created. */
export const mirrorLock = (paths: Paths, mirrorKey: string) => paths.lock(`mirror-${mirrorKey}`);

/** Held while the id by which hosts know this data folder is created. */
export const installationLock = (paths: Paths) => paths.lock('installation');

/** Held while the web server starts, so that only one does. */
export const webLock = (paths: Paths) => paths.lock('web');

/** Held while the file of API keys is changed. */
export const keysLock = (paths: Paths) => paths.lock('keys');

/** Held while the built-in agent changes a file of notes. */
export const notesLock = (paths: Paths, file: string) => paths.lock(`notes-${repositoryKey(file)}`);

/** Held while the built-in agent builds the code graph of a folder. */
export const graphLock = (paths: Paths, folder: string) => paths.lock(`graph-${repositoryKey(folder)}`);
