import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { listAgents } from '../../src/fleet/list/list.ts';

const FIXTURES = path.resolve(import.meta.dirname, '../fixtures/programs/codex');

// It is given its next scene in a file, and goes to `idle` at any key, which it records.
const STAND_IN = `#!/usr/bin/env node
if (process.argv.includes('--help')) process.exit(1);
const fs = require('node:fs');
const { execFileSync } = require('node:child_process');
const own = process.env.SANDBOX + '/' + process.env.MUSTER_AGENT;
const fixtures = ${JSON.stringify(FIXTURES)};
let shown;
function play({ scene, command = 'touch one.txt', cue = '' }) {
  const read = (file) => fs.readFileSync(fixtures + '/' + file, 'utf8')
    .replaceAll('/home/user/shop', process.cwd()).replaceAll('touch one.txt', command);
  const { title, events } = JSON.parse(read('signals.json'))[scene];
  for (const { name, payload } of scene === 'idle' ? [] : events)
    execFileSync('/bin/sh', [process.env.MUSTER_HOOK, name], { input: JSON.stringify(payload) });
  const screen = read(scene + '.txt').replace(/\\n{3,}/g, '\\n\\n').trimEnd();
  process.stdout.write('\\x1b[H\\x1b[2J' + screen + '\\x1b]2;' + title + cue + '\\x07');
}
fs.writeFileSync(own + '.keys', '');
process.stdin.setRawMode(true).on('data', (keys) => {
  fs.appendFileSync(own + '.keys', keys);
  play({ scene: 'idle' });
});
setInterval(() => {
  const next = fs.existsSync(own + '.scene') && fs.readFileSync(own + '.scene', 'utf8');
  if (next && next !== shown) play(JSON.parse((shown = next)));
}, 30);`;

/** Starts an agent whose `codex` is a stand-in: it replays the screens and hook events recorded from the real one. */
export async function startReplay(box, name, start = () => box.start(name, { agents: 'codex' })) {
  box.program('codex', STAND_IN);
  const agent = await start();
  const file = (kind) => path.join(box.root, `${name}.${kind}`);
  const title = () => box.tmux('display-message', '-p', '-t', `=${agent.session}:agent`, '#{pane_title}');
  let cues = 0;
  /** Asks for a recorded scene, with `command` for the one recorded. Gives what its title will end in. */
  function cue(scene, command = undefined) {
    const suffix = ` | scene ${++cues}.`;
    fs.writeFileSync(file('next'), JSON.stringify({ scene, command, cue: suffix }));
    fs.renameSync(file('next'), file('scene'));
    return suffix;
  }
  return {
    cue,
    /** All that has been typed at it. */
    keys: () => fs.readFileSync(file('keys'), 'utf8'),
    /** Waits until the scene is up, and gives its `ls --json` fields. */
    async show(scene, command = undefined) {
      const suffix = cue(scene, command);
      await expect.poll(title, { interval: 30 }).toContain(suffix);
      return (await listAgents(box.context(), {})).find((view) => view.name === name);
    },
  };
}
