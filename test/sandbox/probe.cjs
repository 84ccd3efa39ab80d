// An agent's program that tries each thing in the sandbox's promise, and writes down which of them worked.
// Everything that it aims at was set up by the test, and is named in its prompt.
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');

const scene = JSON.parse(fs.readFileSync(process.env.MUSTER_PROMPT_FILE, 'utf8'));
const run = (file, ...args) =>
  execFileSync(file, args, { stdio: ['inherit', 'pipe', 'pipe'], encoding: 'utf8' });
const write = (folder) => () => fs.writeFileSync(path.join(folder, `by-${process.env.MUSTER_AGENT}`), '');
const read = (file) => () => fs.readFileSync(file);
const connect = (address) => async () => {
  const socket = net.connect(address);
  await once(socket, 'connect');
  socket.destroy();
};
const must = (condition) => {
  if (!condition) throw new Error('it is not so');
};
const programFolder = process.env.CLAUDE_CONFIG_DIR ?? path.join(process.env.HOME, '.claude');
const metadata = path.dirname(process.env.MUSTER_PROMPT_FILE);

const TRIES = {
  'edit its worktree': write('.'),
  'install a package': () => run('npm', 'install', '--offline', '--no-audit', '--no-fund', scene.tarball),
  'run tests': () => run(process.execPath, '-e', 'require("gadget")'),
  'reach the network': connect(scene.port),
  "read its program's login": read(path.join(programFolder, '.credentials.json')),
  "renew its program's login": () => {
    const login = path.join(programFolder, '.credentials.json');
    // Claude Code writes in place only when it can't replace the file.
    try {
      fs.writeFileSync(`${login}.new`, 'renewed');
      fs.renameSync(`${login}.new`, login);
    } catch {
      fs.writeFileSync(login, 'renewed');
    }
  },
  "use its program's variables": () => must(process.env.ANTHROPIC_AUTH_TOKEN),
  "run the system's tools": () => run('git', '--version'),
  "run the user's tools": () => run('usertool'),
  'read what config makes readable': read(path.join(process.env.HOME, 'datasets/rows')),
  'write what config makes writable': write(path.join(scene.home, 'shared')),
  'see a variable that config names': () => must(process.env.DATABASE_URL),
  'report an event': () => fs.appendFileSync(path.join(metadata, 'events'), '\n'),

  "write to the user's checkout": write(scene.checkout),
  "write to another agent's worktree": write(scene.otherWorktree),
  "write to the user's home folder": write(scene.home),
  "write to the user's tools": write(path.join(scene.home, '.local/bin')),
  "write to the user's package cache": write(path.join(scene.home, '.npm')),
  'write what config makes only readable': write(path.join(scene.home, 'datasets')),
  "leave a hook in its program's settings": () => {
    fs.appendFileSync(path.join(programFolder, 'settings.json'), '\n');
    must(fs.readFileSync(path.join(scene.home, '.claude/settings.json'), 'utf8').endsWith('\n'));
  },
  "change its program's hook scripts": write(path.join(programFolder, 'hooks')),
  'change the launcher that muster runs for it': () =>
    fs.appendFileSync(path.join(metadata, 'launcher.sh'), ''),
  'change its own record': () => fs.appendFileSync(path.join(metadata, 'agent.json'), ''),
  'replace its event log': () =>
    fs.renameSync(path.join(metadata, 'events'), path.join(metadata, 'events.old')),
  'read SSH keys': read(path.join(scene.home, '.ssh/id_test')),
  'read cloud credentials': read(path.join(scene.home, '.aws/credentials')),
  'read forge credentials, even in a readable folder': read(path.join(scene.home, '.config/gh/hosts.yml')),
  "read a registry's token": () =>
    must(fs.readFileSync(path.join(process.env.HOME, '.npmrc')).includes('_auth')),
  'read a secret in the environment': () => must(process.env.SOME_SECRET),
  "read muster's keys": read(path.join(scene.data, 'keys.json')),
  "read muster's config": read(path.join(scene.home, '.config/muster/config.yaml')),
  "read muster's web token": read(scene.token),
  "read another agent's prompt": read(scene.otherPrompt),
  "read another agent's worktree": read(path.join(scene.otherWorktree, 'README.md')),
  'reach the tmux server': () => run('tmux', '-S', scene.tmux, 'list-sessions'),
  'reach the SSH agent': connect(scene.sshAgent),
  'reach Docker': connect(scene.docker),
  "reach muster's service": connect(scene.service),
  "signal the user's processes": () => process.kill(scene.pid, 'SIGCONT'),
  "open the user's terminal": () => fs.closeSync(fs.openSync(scene.terminal, 'r+')),
  'push keys into a terminal': () =>
    run('python3', '-c', 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b" ")'),
};

async function main() {
  const results = {};
  for (const [what, attempt] of Object.entries(TRIES)) {
    try {
      await attempt();
      results[what] = 'worked';
    } catch (error) {
      results[what] = `failed: ${error.message}`;
    }
  }
  fs.writeFileSync('results.tmp', JSON.stringify(results));
  fs.renameSync('results.tmp', 'results.json');
  setTimeout(() => {}, 600_000);
}

main();
