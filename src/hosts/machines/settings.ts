/** Finds a host's settings, and picks the few settings and variables that may be sent to it. */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed, nearest } from '../../base/text/words.ts';
import type { HostSettings } from '../../config/hosts.ts';
import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import { type Agent, type HostAddress, statusPatterns } from '../../state/record.ts';

export function settingsOf({ paths }: Context, { hosts = {} }: Config, name: string): HostSettings {
  const settings = Object.hasOwn(hosts, name) ? hosts[name] : undefined;
  if (settings) return settings;
  const names = Object.keys(hosts);
  const match = nearest(name, names);
  const known =
    names.length > 0 ? `the hosts are ${listed(names)}` : `add it under "hosts:" in ${paths.userConfig}`;
  throw new MusterError('usage', `There is no host ${name}.`, {
    hint: match ? `did you mean ${match}?` : known,
  });
}

const words = z.array(z.string()).optional();
const text = z.string().optional();

/**
 * The part of the config that a host is sent. Parsing drops all else, such as API keys and a program's `env`.
 */
export const sentConfigSchema = z.object({
  devCommand: text,
  portRange: z.object({ from: z.int(), to: z.int() }),
  ports: words,
  setup: words,
  teardown: words,
  checkTimeout: z.number(),
  branchName: z.string(),
  keepDays: z.number(),
  model: text,
  budget: z.object({ steps: z.number(), tokens: z.number(), cost: z.number() }).partial().optional(),
  agents: z.record(
    z.string(),
    z.object({ command: words, use: text, model: text, args: words, status: statusPatterns.optional() }),
  ),
});

const leadsTo = ({ ssh, kubernetes }: HostSettings, host: HostAddress) =>
  'ssh' in host
    ? ssh === host.ssh
    : kubernetes !== undefined &&
      (['context', 'namespace'] as const).every((key) =>
        [undefined, host.kubernetes[key]].includes(kubernetes[key]),
      );

/**
 * The settings of the agent's host, unless its name now stands for another machine, whose variables this one
 * must not get.
 */
function currentSettings(ctx: Context, { name, host }: Agent, { hosts }: Config): HostSettings | undefined {
  const settings = host && hosts?.[host.name];
  if (!settings || leadsTo(settings, host)) return settings;
  if (settings.env || settings.passEnv)
    ctx.warn(`${host.name} now names another machine than ${name}'s, so ${name} doesn't get its variables.`);
  return undefined;
}

/**
 * The config and variables that an agent's host is sent. If that host has left the config, the agent goes on
 * without its variables.
 */
export function settingsToSend(ctx: Context, agent: Agent, config: Config) {
  const { env, passEnv = [], portRange = config.portRange } = currentSettings(ctx, agent, config) ?? {};
  const passed = passEnv.flatMap((name) => {
    const value = ctx.env[name];
    return value === undefined ? [] : [[name, value] as const];
  });
  const agents = Object.fromEntries(Object.entries(config.agents).filter(([name]) => name === agent.model));
  return {
    config: sentConfigSchema.parse({ ...config, agents, portRange }),
    env: { ...Object.fromEntries(passed), ...env },
  };
}
