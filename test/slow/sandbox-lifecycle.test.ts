import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { listIfExists, readIfExists } from '../../src/base/files.ts';
import { listProcesses } from '../../src/base/processes.ts';
import { conversationFile } from '../../src/coder/conversations/store.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { coderPathsOf } from '../../src/fleet/sandbox/builtin.ts';
import { adoptWorktree } from '../../src/fleet/start/adopt.ts';
import { readAgents } from '../../src/state/store.ts';
import { storedThread } from '../../src/team/builtin-worker.ts';
import { watchConversations } from '../../src/web/api/conversation-list.ts';
import { readPermitted } from '../../src/web/api/conversation-view.ts';
import { coderScene, write } from '../support/coder.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';
import { collect, leadOf } from '../support/team.ts';

/** A scene whose `note WORD` writes down where it ran. The sandbox may write `~/notes`. */
function noting(config, user = '') {
  const box = sandbox({ config });
  const notes = path.join(box.home, 'notes/log');
  writeFiles(box.home, {
    'notes/log': '',
    '.config/muster/config.yaml': `sandbox: {writable: ~/notes}\n${user}`,
  });
  box.program(
    'note',
    `if [ -e ${box.home}/.gitconfig ]; then at=outside; else at=inside; fi; echo "$1 $at" >>${notes}`,
  );
  return Object.assign(box, {
    must: (...args) => box.muster(args, { reject: true }),
    notes: () => [...new Set(fs.readFileSync(notes, 'utf8').trim().split('\n'))].sort(),
  });
}

const processesOf = ({ id }) => listProcesses().filter(({ variable }) => variable('MUSTER_AGENT_ID') === id);

describe('a sandboxed agent', () => {
  beforeEach((context) => needs(context, 'bwrap'));

  test('runs all its code inside, from its start to its landing, kill and undo', async () => {
    const box = noting(`
sandbox: true
portRange: 25200-25299
setup: note setup; echo made >by-setup.txt; (sleep 600 & echo up >"$TMPDIR/service") >/dev/null 2>&1
devCommand: note dev; exec sleep 600
teardown: note teardown
check: note check; test -e "$TMPDIR/service"`);
    box.program(
      'worker',
      'note program; trap "echo interrupted" INT; echo ready; while :; do read -r line && echo "$line" >>heard.txt; done',
    );
    const ann = await box.start('ann', { agents: 'worker' });
    const pane = `=${ann.session}:agent`;
    const screen = () => box.tmux('capture-pane', '-p', '-t', pane);
    await expect.poll(screen).toContain('ready');
    expect((await box.must('ls')).stdout).toContain('[sandboxed]');

    box.tmux('send-keys', '-t', pane, 'C-c');
    await expect.poll(screen).toContain('interrupted');
    await box.must('send', 'ann', 'hello');
    await expect.poll(() => ann.has('heard.txt')).toBe(true);
    await box.must('run', 'note run');
    await box.muster(['shell', 'ann'], { input: 'note shell\n', reject: true });

    await box.must('checkpoint', 'ann', 'Add what was heard');
    expect(box.repo.git('ls-files')).toBe('README.md\nheard.txt\nmuster.yaml');

    // Neither a change of config nor the flag lets a fork out.
    writeFiles(box.home, { '.config/muster/config.yaml': 'sandbox: {enabled: false, writable: ~/notes}' });
    expect(await box.json(['fork', 'ann', '--name=twin', '--no-sandbox'])).toMatchObject([
      { sandboxed: true },
    ]);
    const follower = await box.start('follower', { base: ann.branch });
    expect(follower.sandboxed).toBe(true);
    await box.must('kill', 'twin', 'follower');

    await box.must('kill', 'ann');
    expect(processesOf(ann)).toEqual([]);
    expect(listIfExists(path.dirname(box.paths.sandbox(ann.id)))).toEqual([]);
    await box.must('undo');
    await box.must('resume', 'ann');
    await expect.poll(screen).toContain('ready');
    expect(await box.json(['ls'])).toMatchObject([{ sandboxed: true }]);
    const places = ['check', 'dev', 'program', 'run', 'setup', 'shell', 'teardown'];
    expect(box.notes()).toEqual(places.map((place) => `${place} inside`));
  });

  test('can be adopted, and leaves its commits in a worktree that is an ordinary one again', async () => {
    const box = noting('sandbox: true');
    const mine = box.at(path.join(box.root, 'my tree'));
    box.repo.git('worktree', 'add', '-b', 'login', mine.dir);
    mine.write({ 'a.txt': 'a\n' });
    box.program(
      'worker',
      'note program; git add a.txt; git commit -m inside; git tag v1; touch done; exec sleep 600',
    );
    await adoptWorktree(box.context(), { path: mine.dir, agents: 'worker', name: 'ann' });
    await expect.poll(() => mine.has('done')).toBe(true);
    await killAgents(box.context(), { names: ['ann'] });
    expect(box.notes()).toEqual(['program inside']);
    expect(mine.git('log', '-1', '--format=%s%d')).toBe('inside (HEAD -> login, tag: ann-sandbox/v1)');
    expect(mine.git('status', '--porcelain')).toBe('?? done');
  });

  test("works for a lead, and has its conversation in the page's list", async () => {
    const { box } = await coderScene([{ calls: [write('a.txt', 'hello\n')] }, { text: 'I wrote it.' }], {
      files: { 'muster.yaml': 'sandbox: true' },
    });
    const lead = await leadOf(box, 'c1', { autonomy: 'full' });
    await lead.start('ann', 'builtin');
    expect(await lead.run('wait_for_workers')).toContain('I wrote it.');
    const [ann] = readAgents(box.paths);
    expect(ann.sandbox).toBeDefined();

    const forPage = (ctx) => ({ ...ctx, roots: [] });
    const lists = collect(box, (ctx, send) => watchConversations(forPage(ctx), send));
    await expect.poll(() => lists.at(-1)?.rows).toMatchObject([{ agent: 'ann', status: 'ready' }]);
    const [{ id }] = lists.at(-1).rows;
    expect(JSON.stringify(readPermitted(forPage(box.context()), id).thread)).toContain('I wrote it.');

    const log = conversationFile(coderPathsOf(box.context(), ann), id);
    fs.renameSync(log, path.join(box.home, 'mine.jsonl'));
    fs.symlinkSync(path.join(box.home, 'mine.jsonl'), log);
    expect(() => storedThread(box.context(), ann)).toThrow('no plain file');
  });

  test('is compared, queued, started from a plan and given a spare inside', async () => {
    const box = noting('sandbox: true\nsetup: note setup; echo x >>"$HOME/setups"\ncheck: note check');
    box.program('worker', 'note program; cp "$HOME/setups" "$MUSTER_AGENT.txt"');
    await box.must('warm', '1');
    const [first] = await box.json(['prompt', '--agents=worker:2', '--max-running=1', 'a task']);
    await box.must('wait', '--timeout', '60s');
    // The spare's setup was not repeated, and what it left in its home folder was handed over.
    expect(readIfExists(path.join(first.worktree, `${first.name}.txt`))).toBe('x\n');
    await box.must('compare');
    await box.must('warm', '0');
    await box.must('kill', 'all');

    // The service starts the second task, and only the stored plan tells it of the flag.
    box.repo.commit({ 'muster.yaml': 'check: note check' });
    box.program('worker', 'note program; echo x >"$MUSTER_AGENT.txt"');
    writeFiles(box.root, { 'plan.md': '- [ ] one\n- [ ] two\n' });
    await box.must(
      'prompt',
      '--sandbox',
      '--agents=worker',
      '--tasks=../plan.md',
      '--max-running=1',
      '--land',
    );
    await box.must('wait', '--timeout', '120s');
    expect(await box.json(['tasks'])).toMatchObject([{ state: 'landed' }, { state: 'landed' }]);
    expect(box.notes()).toEqual(['check inside', 'program inside', 'setup inside']);
  });
});
