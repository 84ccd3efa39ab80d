/**
 * For `node --require`. Writes each step of the process to the file CRASH_LOG, and sends itself SIGKILL at
 * CRASH_AT: a step's number, or a pattern that the log so far must end with. A step is the moment before a
 * change to the file system, or just before or just after the start of a program that may change something.
 */
const { ChildProcess } = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const { CRASH_LOG, CRASH_AT } = process.env;
const [log, children] = [CRASH_LOG, `${CRASH_LOG}.pids`].map((file) => fs.openSync(file, 'w'));
const steps = [];

function step(label) {
  steps.push(label.replaceAll('\n', ' '));
  fs.writeSync(log, `${steps.at(-1)}\n`);
  const isDue = /^\d+$/.test(CRASH_AT)
    ? steps.length === Number(CRASH_AT)
    : new RegExp(`(${CRASH_AT}).*$`).test(steps.join('\n'));
  if (isDue) process.kill(process.pid, 'SIGKILL');
}

// Dying before a call that changes nothing is the same as dying before the next one that does.
function isIdle(name, target) {
  if (name === 'mkdir') return fs.existsSync(target);
  // Some releases of Node make rm out of the other two.
  return /^(rm|rmdir|unlink)$/.test(name) && (!fs.existsSync(target) || steps.at(-1) === `rm ${target}`);
}
/** These write nothing, or only objects that nothing refers to. */
const HARMLESS =
  /^git (-\S+ (\S+=\S* )?)*(rev-parse|rev-list|for-each-ref|merge-base|ls-files|log|status|diff\S*|config|remote|cat-file|check-\S+|(commit|merge|write)-tree|worktree list|symbolic-ref --quiet)( |$)|^tmux .*list-panes/;

const CHANGES = 'appendFile chmod copyFile cp link mkdir rename rm rmdir symlink unlink writeFile';
for (const name of CHANGES.split(' ')) {
  const original = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    const files = args.slice(0, /^(copyFile|cp|link|rename)$/.test(name) ? 2 : 1);
    if (!isIdle(name, args[0])) step(`${name} ${files.join(' ')}`);
    return original(...args);
  };
}
syncBuiltinESMExports();

const { spawn } = ChildProcess.prototype;
ChildProcess.prototype.spawn = function (options) {
  const command = options.args.join(' ');
  if (HARMLESS.test(command)) return spawn.call(this, options);
  step(`start ${command}`);
  const result = spawn.call(this, options);
  // The test waits for every child to end, except the service, which is meant to outlive the command.
  if (!command.endsWith('__background service')) fs.writeSync(children, `${this.pid}\n`);
  step(`started ${command}`);
  return result;
};
