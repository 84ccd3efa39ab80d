/**
 * This folder carries requests, commits and files between this machine and hosts. A link is a process's one
 * open connection to muster on a machine. git and tar reach the machine by the same ssh or kubectl command.
 */

import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { errorCode } from '../../base/error.ts';
import type { Context } from '../../fleet/context.ts';
import { gitFailure, tryGit } from '../../git/git.ts';
import { type Argv, lastLine, type Machine, type NoAnswer, NoAnswerError } from '../machines/machine.ts';
import { bootCommand, buildForHosts } from './build.ts';
import { copyFolder, type Folders } from './copy-folder.ts';
import { PATIENCE_SECONDS } from './deadline.ts';
import { type Channel, openChannel } from './stream.ts';

/** A link is given up after this much silence. A working host sends a heartbeat every two seconds. */
const SILENT_SECONDS = 15;
/**
 * A failure that took this long is remembered for `REMEMBER_MS`, so that ten agents don't each wait for it in
 * turn.
 */
const SLOW_SECONDS = 5;
const REMEMBER_MS = 2000;
/** After a host refuses its login, a process leaves that host alone for this long. */
const REFUSED_MS = 3 * 60_000;
const STDERR_CHARS = 4000;
/** By default sshd allows only ten sessions on a connection. */
const TRANSFERS_AT_ONCE = 3;

/** A repository here, and the path of its mirror there. */
type Repositories = { here: Place; there: string };

export type Link = Pick<Channel, 'ask'> & {
  push(ctx: Context, repositories: Repositories, refspec: string): Promise<void>;
  fetch(ctx: Context, repositories: Repositories, refspec: string): Promise<void>;
  fetchFolder(ctx: Context, folders: Folders): Promise<void>;
  sendFolder(ctx: Context, folders: Folders): Promise<void>;
};

const links = new Map<string, Link>();
/** The machines that have kept this process waiting, and have sent nothing since. */
const silences = new Map<string, NoAnswer>();

const refused = new WeakSet<Link>();

/** The URL at which git runs `argv` to reach a repository. See git-remote-ext(1). */
export const extUrl = (argv: Argv) => `ext::${argv.map((word) => word.replace(/[% ]/g, '%$&')).join(' ')}`;

const TRANSFERS = {
  push: { service: 'receive-pack', flags: ['--no-verify', '--no-follow-tags', '--no-signed'] },
  fetch: {
    service: 'upload-pack',
    flags: ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-prune'],
  },
};

function connect(machine: Machine): Link {
  const [file, ...args] = machine.command(bootCommand(machine.host.installation));
  const child = spawn(file, args, { cwd: '/', env: machine.env });
  const broken = new AbortController();
  let stderr = '';
  let silentSeconds = 0;
  let isOver = false;

  async function giveUp(symptom: string): Promise<void> {
    if (isOver) return;
    isOver = true;
    clearInterval(clock);
    child.kill();
    const noAnswer = { ...(await machine.explain(symptom)), isUnopened: !channel.isOpened() };
    const error = new NoAnswerError(machine.host, noAnswer);
    const wasSlow = silentSeconds >= SLOW_SECONDS && !noAnswer.isGone;
    const forget = () => links.get(machine.key) === link && links.delete(machine.key);
    if (wasSlow) silences.set(machine.key, noAnswer);
    else silences.delete(machine.key);
    if (noAnswer.isRefused) refused.add(link);
    if (wasSlow || noAnswer.isRefused)
      setTimeout(forget, noAnswer.isRefused ? REFUSED_MS : REMEMBER_MS).unref();
    else forget();
    channel.fail(error);
    broken.abort(error);
  }

  // Silence is counted in ticks, so that neither a busy process nor a laptop's sleep is blamed on the host.
  const clock = setInterval(() => {
    const reason = `nothing came for ${++silentSeconds} s`;
    if (silentSeconds === PATIENCE_SECONDS && !silences.has(machine.key))
      silences.set(machine.key, { isGone: false, reason });
    if (silentSeconds === SILENT_SECONDS) giveUp(reason);
  }, 1000);
  // An idle link must not keep a command from ending. The other end leaves when its input closes.
  child.unref();
  for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
  const channel = openChannel(child.stdout, child.stdin, {
    onBusy: (isBusy) => (isBusy ? clock.ref() : clock.unref()),
    build: () => buildForHosts().pack(),
  });
  child.stdout
    .on('error', ({ message }) => giveUp(message))
    .on('data', () => {
      silentSeconds = 0;
      silences.delete(machine.key);
    });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr = (stderr + text).slice(-STDERR_CHARS);
  });
  child.on('error', (error) =>
    giveUp(errorCode(error) === 'ENOENT' ? `${file} is not installed here` : error.message),
  );
  // `close` may never come, because ssh's shared connection can hold the pipes. The short wait lets the last
  // of stderr arrive.
  child.on('exit', () =>
    setTimeout(
      () => giveUp(lastLine(stderr.replace(/^command terminated .*$/m, '')) || 'the connection was closed'),
      50,
    ).unref(),
  );

  const limit = pLimit(TRANSFERS_AT_ONCE);
  const transfer =
    (verb: keyof typeof TRANSFERS) =>
    (ctx: Context, { here, there }: Repositories, refspec: string) =>
      limit(async () => {
        const { service, flags } = TRANSFERS[verb];
        const url = extUrl(machine.command(['git', service, there]));
        const args = [verb, '--quiet', '--no-recurse-submodules', ...flags, url, refspec];
        const signal = AbortSignal.any([ctx.signal, broken.signal]);
        signal.throwIfAborted();
        const ran = await tryGit(
          { ...here, env: { ...here.env, KUBECONFIG: machine.env.KUBECONFIG } },
          args,
          { config: { 'protocol.ext.allow': 'user' }, signal },
        );
        if (ran.code === 0) return;
        // If git failed because the machine doesn't answer, the ping throws an error that says so.
        await channel.ask(ctx, PING, null);
        throw gitFailure(args, ran);
      });

  const copy = (direction: 'fetch' | 'send') => (ctx: Context, folders: Folders) =>
    limit(() => copyFolder(machine, direction, folders, AbortSignal.any([ctx.signal, broken.signal])));

  const link: Link = {
    ask: channel.ask,
    push: transfer('push'),
    fetch: transfer('fetch'),
    fetchFolder: copy('fetch'),
    sendFolder: copy('send'),
  };
  clock.unref();
  return link;
}

export const PING = { name: 'ping', input: z.null(), output: z.null(), run: async () => null };

export const silenceOf = ({ key }: Machine) => silences.get(key);

export const isLinked = ({ key }: Machine) => links.has(key);

/**
 * Gives the link to a machine, connecting if need be. Its methods throw NoAnswerError within a bounded time
 * of the machine going silent, and a later call connects again.
 */
export function linkTo(machine: Machine): Link {
  const known = links.get(machine.key);
  // A refused login is retried early if another command has logged in since.
  const link = !known || (refused.has(known) && machine.login?.isOpen()) ? connect(machine) : known;
  links.set(machine.key, link);
  return link;
}
