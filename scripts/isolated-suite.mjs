// What the suites that run other people's programs have in common.
import { spawnSync } from 'node:child_process';

export function fail(message, code = 1) {
  console.error(`error: ${message}`);
  process.exit(code);
}

/** Runs a command, and exits with its status if it fails. */
export function run([file, ...args], env = process.env) {
  const { status, error } = spawnSync(file, args, { stdio: 'inherit', env });
  if (error) fail(`Can't run ${file}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** The words that run a command in a new network namespace, where only loopback is up. */
export function isolation() {
  const loopback = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];
  const works = ([file, ...args]) => spawnSync(file, [...args, 'true']).status === 0;
  return (
    ['-n', '-rn'].map((flags) => ['unshare', flags, ...loopback]).find(works) ??
    fail("Can't make a network namespace. That takes Linux, unshare, ip, and either root or user namespaces.")
  );
}

/** Splits the script's arguments into the programs to test, by default all that are `known`, and flags for vitest. */
export function readArguments(known) {
  const words = process.argv.slice(2);
  const firstFlag = words.findIndex((word) => word.startsWith('-'));
  const flags = firstFlag < 0 ? [] : words.splice(firstFlag);
  const unknown = words.find((program) => !known.includes(program));
  if (unknown) fail(`There are no tests for ${unknown}. Choose from: ${known.join(', ')}.`, 2);
  return { wanted: words.length > 0 ? words : known, flags };
}
