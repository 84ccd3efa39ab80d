// This plugin runs inside opencode, from the agent's private folder. It appends what happens to the event log there,
// and carries out the orders that muster leaves in inbox/, so nothing has to listen on a port.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const here = (...names) => path.join(path.dirname(fileURLToPath(import.meta.url)), ...names);

function log(name, payload) {
  try {
    const record = `\x1e${name} ${Date.now() / 1000} ${JSON.stringify(payload)}\x1e\n`;
    fs.appendFileSync(here('events'), record, { mode: 0o600 });
  } catch {
    // A full disk must not fail the turn.
  }
}

/** muster shows less than this of each end of a long reply, so the middle need not be logged. */
const REPLY_END = 1500;

const withoutMiddle = (text) =>
  text.length > 2 * REPLY_END ? `${text.slice(0, REPLY_END)}…${text.slice(-REPLY_END)}` : text;

/** Whether a part is a whole reply of the model. The user's text has no end time, and opencode's own is synthetic. */
const isReply = (part) => part.type === 'text' && part.time?.end && !part.synthetic && part.text.trim();

/** Keeps only the fields that muster needs, because the log is read often and a request can hold a whole diff. */
function summarise({ type, properties: given }) {
  const { id, sessionID: session } = given ?? {};
  switch (type) {
    case 'session.status': {
      const { type: state, message, next } = given.status;
      return ['status', { session, type: state, message, next }];
    }
    case 'session.error':
      return ['error', { session, name: given.error?.name, message: given.error?.data?.message }];
    case 'permission.asked': {
      const { command, url, files } = given.metadata ?? {};
      const moves = Array.isArray(files) ? files.flatMap((file) => file.movePath ?? []) : [];
      return [
        'asked',
        { id, session, permission: given.permission, patterns: given.patterns, command, url, moves },
      ];
    }
    case 'question.asked':
      return ['asked', { id, session, questions: given.questions.map(({ question }) => question) }];
    case 'permission.replied':
    case 'question.replied':
    case 'question.rejected':
      return [
        'answered',
        { id: given.requestID, rejected: type === 'question.rejected' || given.reply === 'reject' },
      ];
    case 'message.part.updated': {
      const { part } = given;
      if (isReply(part)) return ['said', { session: part.sessionID, text: withoutMiddle(part.text.trim()) }];
      return part.type === 'step-finish' && ['step', { id: part.id, tokens: part.tokens, cost: part.cost }];
    }
  }
}

/** The diff of an open request has a file of its own, which muster reads only when it shows that request. */
function keepDiff({ type, properties: given }) {
  try {
    if (type === 'permission.replied') fs.rmSync(here('inbox', `${given.requestID}.diff`), { force: true });
    if (type === 'permission.asked' && typeof given.metadata?.diff === 'string')
      fs.writeFileSync(here('inbox', `${given.id}.diff`), given.metadata.diff, { mode: 0o600 });
  } catch {
    // Without the file, muster shows the screen instead.
  }
}

/** Takes the orders from inbox/. muster withdraws an order by deleting it, so one counts only if it is deleted here. */
function takeOrders() {
  return fs.readdirSync(here('inbox')).flatMap((name) => {
    if (!name.endsWith('.json')) return [];
    try {
      const order = JSON.parse(fs.readFileSync(here('inbox', name), 'utf8'));
      fs.unlinkSync(here('inbox', name));
      return order;
    } catch {
      return [];
    }
  });
}

let watcher;

export const Muster = async ({ client, directory }) => {
  const launch = JSON.parse(fs.readFileSync(here('opencode-launch.json'), 'utf8'));
  // An opencode that the agent itself starts inherits this plugin.
  if ((launch.pid ?? process.pid) !== process.pid) return {};
  if (launch.pid === undefined) {
    fs.writeFileSync(here('opencode-launch.json'), JSON.stringify({ ...launch, pid: process.pid }));
    // The folder is emptied and not replaced, because in a sandbox it is a mount.
    fs.mkdirSync(here('inbox'), { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(here('inbox')))
      fs.rmSync(here('inbox', name), { recursive: true, force: true });
  }
  for (const name of launch.unset) delete process.env[name];

  const must = { throwOnError: true };
  const workdirs = new Map();

  async function send({ session, text }) {
    const where = { ...must, path: { id: session } };
    // The agent and model are passed on. Otherwise a conversation in plan mode would get the default agent, which may
    // edit.
    const { agent, model } = (await client.session.get(where)).data;
    const chosen = model && { model: { providerID: model.providerID, modelID: model.id } };
    const variant = model?.variant === 'default' ? undefined : model?.variant;
    await client.session.promptAsync({
      ...where,
      body: { agent, ...chosen, variant, parts: [{ type: 'text', text }] },
    });
    await client.tui.publish({ body: { type: 'tui.session.select', properties: { sessionID: session } } });
  }

  const reply = ({ session, request, response }) =>
    client.postSessionIdPermissionsPermissionId({
      ...must,
      path: { id: session, permissionID: request },
      body: { response },
    });

  async function carryOut(order) {
    try {
      await (order.request ? reply(order) : send(order));
      log('done', { id: order.id });
    } catch (error) {
      log('done', { id: order.id, error: String(error?.data?.message ?? error?.message ?? error) });
    }
  }

  // opencode loads its plugins again when its config changes.
  clearInterval(watcher);
  watcher = setInterval(() => fs.existsSync(here('inbox')) && takeOrders().forEach(carryOut), 100);
  watcher.unref();
  log('loaded', {});

  return {
    async dispose() {
      clearInterval(watcher);
    },
    async event({ event }) {
      keepDiff(event);
      const [name, payload] = summarise(event) || [];
      if (!name) return;
      const call = event.properties.tool?.callID;
      log(name, workdirs.has(call) ? { ...payload, cwd: workdirs.get(call) } : payload);
    },
    // A request to run a command doesn't name its folder, so the folder is noted here.
    async 'tool.execute.before'({ callID }, { args }) {
      if (typeof args?.workdir === 'string') workdirs.set(callID, path.resolve(directory, args.workdir));
    },
    async 'chat.message'({ sessionID }, { parts }) {
      const standIn = launch.standIn && parts.find(({ text }) => text?.trim() === launch.standIn);
      if (standIn) standIn.text = fs.readFileSync(launch.promptFile, 'utf8');
      const { data } = await client.session.get({ path: { id: sessionID } });
      if (data && !data.parentID) log('message', { session: sessionID });
    },
  };
};
