/**
 * This folder is how a command finds, starts and asks the background service, which is in src/service/. It loads no
 * package, because `ls` goes through it before anything else. This file says whether a service is there.
 *
 * The process that holds the service's lock is the service. It also writes a card, which says how to reach it.
 */
import { readIfExists, writeAtomic } from '../../base/files.ts';
import { type HolderState, inspectHolder } from '../../base/lock.ts';
import type { BuildStamp } from '../../base/pack.ts';
import { serviceLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';

const VERSION = 1;

/** Every release reads these fields, to decide whether to replace the service, so they must keep their names. */
export type Card = { pid: number; socket: string; build: BuildStamp; viewpoint: string; startedAt: string };

export type Presence = HolderState & {
  /** It is missing while the service is starting. */
  card: Card | undefined;
};

export function writeCard(paths: Paths, card: Card): void {
  writeAtomic(paths.serviceCard, JSON.stringify({ version: VERSION, ...card }));
}

function readCard(paths: Paths): Card | undefined {
  try {
    const card = JSON.parse(readIfExists(paths.serviceCard) ?? '');
    const texts = [card.socket, card.viewpoint, card.startedAt, card.build.id, card.build.version];
    return texts.every((text) => typeof text === 'string') ? card : undefined;
  } catch {
    return undefined;
  }
}

/** Returns undefined if no service is running. */
export function findService(paths: Paths): Presence | undefined {
  const holder = inspectHolder(serviceLock(paths));
  if (!holder) return undefined;
  const card = readCard(paths);
  return { ...holder, card: card?.pid === holder.pid ? card : undefined };
}
