/**
 * The machine for an SSH host. It runs the user's own ssh, with their config and host-key checks, over one
 * shared connection.
 */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { MusterError } from '../../base/error.ts';
import { run } from '../../base/run.ts';
import type { Context } from '../../fleet/context.ts';
import { repositoryKey } from '../../state/paths.ts';
import type { HostAddress } from '../../state/record.ts';
import { type Argv, lastLine, type Machine, NoAnswerError } from './machine.ts';
import { socketPath } from './private-files.ts';

const OPTIONS = [
  'ControlMaster=auto',
  'ControlPersist=10m',
  'ConnectTimeout=8',
  'ServerAliveInterval=5',
  'ServerAliveCountMax=3',
  // Forwardings or a RemoteCommand in the user's ssh config suit their own logins, but would break muster's
  // commands.
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
  // Agent or X11 forwarding would lend agents the user's keys or screen for as long as the connection is
  // held.
  'ForwardAgent=no',
  'ForwardX11=no',
].flatMap((option) => ['-o', option]);

const UNATTENDED = ['-o', 'BatchMode=yes'];

/**
 * Quotes a word for the host's login shell, which may be sh, fish or csh. A word that they would read
 * differently is refused.
 */
export function quoteWord(word: string): string {
  if (/^[\w/.-]+$/.test(word)) return word;
  if (!/['\\!\p{Cc}]/u.test(word)) return `'${word}'`;
  throw new MusterError('failed', `${JSON.stringify(word)} can't be passed safely to a host's shell.`, {
    hint: "use a home folder there with no ', \\ or ! in its path",
  });
}

const REFUSAL = /Permission denied \(|Host key verification failed|Too many authentication failures/;

const logins = new Map<string, Promise<void>>();

export function sshMachine({ env, paths }: Context, host: HostAddress & { ssh: string }): Machine {
  const control = socketPath(paths, `ssh-${repositoryKey(host.ssh).slice(0, 10)}`);
  const args = (flags: string[]) => [
    '-S',
    control.replaceAll('%', '%%'),
    ...OPTIONS,
    ...flags,
    '--',
    host.ssh,
  ];
  const key = `${control} ${host.installation}`;

  /**
   * Opens the shared connection. This is the only call at which ssh may ask for a passphrase, or about a new
   * host key.
   */
  async function logIn({ attended }: Context): Promise<void> {
    const { code, stderr } = await run({ cwd: '/', env }, 'ssh', [
      ...args(['-T', ...(attended ? [] : UNATTENDED)]),
      'true',
    ]);
    if (code !== 0) throw new NoAnswerError(host, { isGone: false, reason: lastLine(stderr) });
  }

  function logInOnce(ctx: Context): Promise<void> {
    const login = logins.get(key) ?? logIn(ctx).finally(() => logins.delete(key));
    logins.set(key, login);
    return login;
  }

  return {
    host,
    key,
    env,
    hasVolume: false,
    command: (argv, { isTerminal } = {}): Argv => [
      'ssh',
      ...args(isTerminal ? ['-t'] : ['-T', ...UNATTENDED]),
      ...argv.map(quoteWord),
    ],
    // A forward that was added to the shared connection would outlive this process, so each client gets its
    // own `ssh -W`.
    async forward({ here, there, signal, onOpen }) {
      const server = net.createServer({ allowHalfOpen: true }, (client) => {
        const channel = spawn('ssh', args([...UNATTENDED, '-W', `localhost:${there}`]), {
          env,
          signal,
          stdio: ['pipe', 'pipe', 'ignore'],
        });
        const hangUp = () => {
          client.destroy();
          channel.kill();
        };
        for (const end of [client, channel, channel.stdin]) end.on('error', hangUp);
        client.on('close', hangUp).pipe(channel.stdin);
        channel.stdout.pipe(client);
      });
      await once(server.listen({ port: here, host: '127.0.0.1', signal }, onOpen), 'close');
    },
    provide: logInOnce,
    login: { open: logInOnce, isOpen: () => fs.existsSync(control) },
    explain: async (reason) => ({ isGone: false, reason, isRefused: REFUSAL.test(reason) }),
  };
}
