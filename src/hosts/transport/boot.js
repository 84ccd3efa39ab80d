// This script runs on a host by `node -e`. It receives this build of muster over standard input, unless the
// host has it already, and starts it.
const { createHash, randomUUID } = require('node:crypto');
const fs = require('node:fs');
const { homedir } = require('node:os');
const path = require('node:path');

const UNUSED_MS = 7 * 24 * 3_600_000;

const [installation, build, word] = process.argv.slice(1);
const root = path.join(
  process.env.MUSTER_HOST_DIR || path.join(homedir(), '.local/share/muster-host'),
  installation,
);
const dir = path.join(root, 'builds', build);
// The leading newline separates the message from whatever a login script has printed.
const say = (message) => process.stdout.write(`\n${JSON.stringify(message)}\n`);
const hash = (content) => createHash('sha256').update(content).digest('hex');

function readLine() {
  const chunks = [];
  return new Promise((resolve, reject) => {
    process.stdin.on('end', () => reject(new Error('the copy of muster was cut short')));
    process.stdin.on('data', function take(chunk) {
      chunks.push(chunk);
      if (!chunk.includes('\n')) return;
      process.stdin.pause().off('data', take);
      resolve(Buffer.concat(chunks).toString());
    });
  });
}

async function install() {
  say({ type: 'build' });
  const packed = require('node:zlib').gunzipSync(Buffer.from(await readLine(), 'base64'));
  const files = JSON.parse(packed);
  const staged = `${dir}.${randomUUID()}`;
  for (const [name, content] of files) {
    fs.mkdirSync(path.dirname(path.join(staged, name)), { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(staged, name), content, 'base64');
  }
  try {
    const written = files.map(([name]) => [name, hash(fs.readFileSync(path.join(staged, name)))]);
    if (!hash(JSON.stringify(written)).startsWith(build))
      throw new Error('the copy of muster arrived damaged');
    fs.renameSync(staged, dir);
  } catch (error) {
    fs.rmSync(staged, { recursive: true });
    // If the folder exists, another connection installed the same build first.
    if (!fs.existsSync(dir)) throw error;
  }
}

/** A process that still runs a deleted build keeps what it needs open, so nothing depends on these files. */
function deleteUnusedBuilds() {
  fs.utimesSync(dir, new Date(), new Date());
  for (const name of fs.readdirSync(path.dirname(dir))) {
    const other = path.join(path.dirname(dir), name);
    const usedAt = fs.statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > UNUSED_MS) fs.rmSync(other, { recursive: true, force: true });
  }
}

async function start() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major * 100 + minor < 2019)
    throw new Error(`its node is ${process.version}, and muster needs 20.19 or later`);
  setInterval(() => say({ type: 'beat' }), 2000).unref();
  fs.mkdirSync(homedir(), { recursive: true });
  if (!fs.existsSync(dir)) await install();
  deleteUnusedBuilds();
  process.argv = [process.execPath, path.join(dir, 'cli.js'), word, root];
  await import(require('node:url').pathToFileURL(process.argv[1]).href);
}

start().catch((error) => {
  process.stderr.write(`${error.message}\n`);
  process.exit(1);
});
