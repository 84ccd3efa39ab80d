import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { diagnose } from '../../../src/fleet/doctor/doctor.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { prune } from '../../../src/fleet/kill/prune.ts';
import { fillPool } from '../../../src/fleet/pool/fill.ts';
import { warm } from '../../../src/fleet/pool/warm.ts';
import { openProject, readConfig, readSafeConfig } from '../../../src/fleet/project.ts';
import { resumeAgents } from '../../../src/fleet/session/resume.ts';
import { initProject } from '../../../src/fleet/setup/init.ts';
import { revokeTrust, trustProject } from '../../../src/fleet/setup/trust.ts';
import { trustEarlierProjects } from '../../../src/fleet/trust/upgrade.ts';
import { undo } from '../../../src/fleet/undo/undo.ts';
import { historyOf } from '../../../src/state/history.ts';
import { repositoryKey } from '../../../src/state/paths.ts';
import { readTrust } from '../../../src/state/trust.ts';
import { readBeginning } from '../../../src/state/trust-beginning.ts';
import { renderSettings } from '../../../src/ui/trust.ts';
import { IS_SOAK } from '../../support/sampling.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';

/** A sandbox in which nothing is trusted unasked. */
function untrusting(config?: string, options = {}) {
  const box = sandbox({ config, env: { MUSTER_TRUST: '' }, ...options });
  const gate = (context = {}, file?: string) => readConfig(box.context(context), box.repo.dir, file);
  return Object.assign(box, {
    gate,
    gitDir: path.join(box.repo.dir, '.git'),
    edit: (text) => box.repo.write({ 'muster.yaml': text }),
    trust: (input = {}, context = {}) => trustProject(box.context(context), input),
    passes: (context = {}) =>
      gate(context).then(
        () => true,
        (error) => (/not trusted/.test(error.message) ? false : Promise.reject(error)),
      ),
    withEnv: (more) => ({ env: { ...box.env, ...more } }),
  });
}

describe('what needs trust', () => {
  test('whatever runs or reaches something does, and is withheld until it has it', async () => {
    const box = untrusting();
    const plain = await box.gate();
    for (const text of [
      'setup: x',
      'teardown: x',
      'check: x',
      'check: []',
      'devCommand: x',
      'notify: x',
      'agents: {claude: {env: {A: b}}}',
      'agents: {sh: {}}\ndefaultAgents: sh',
      'defaultAgents: ./run.sh',
      'copy: [.env]',
      'worktreeRoot: ~/.config',
    ]) {
      box.edit(text);
      expect(await box.passes(), text).toBe(false);
      expect(await readSafeConfig(box.context(), box.repo.dir), text).toEqual(plain);
    }
    box.repo.write({ 'muster.yaml': null, 'uzi.yaml': 'devCommand: x' });
    expect(await box.passes()).toBe(false);
    box.repo.write({ 'uzi.yaml': null, '.worktreeinclude': '.env\n' });
    await expect(box.gate()).rejects.toThrow('not trusted: .worktreeinclude.');
  });

  test('comments, layout, harmless keys and running less do not', async () => {
    const box = untrusting('portRange: 5000-5010\ndefaultAgents: claude:2,codex\npool: 1\nmodel: ollama/x');
    expect(await box.gate()).toMatchObject({ pool: 1, model: 'ollama/x' });
    box.edit('setup: a\nnotify: b\nagents: {x: {env: {A: "1", B: "2"}}}\n');
    await box.trust();
    const agents = 'agents:\r\n  x:\r\n    env: {B: 2, A: 1}\r\n';
    box.edit(`\ufeff# Ours\r\n${agents}setup: ["a"]\r\nmaxRunning: 2\r\ndefaultAgents: x:3\r\n`);
    expect(await box.gate()).toMatchObject({ setup: ['a'], maxRunning: 2 });
  });

  test("a project's limits may be tighter than yours unasked, and looser once trusted", async () => {
    const box = untrusting('keepDays: 90\nbudget: {cost: 1}');
    writeFiles(box.home, { [box.paths.userConfig]: 'budget: {cost: 2}' });
    expect(await box.gate()).toMatchObject({ keepDays: 90, budget: { cost: 1 } });
    box.edit('keepDays: 0\nbudget: {steps: 5}');
    expect(await box.gate()).toMatchObject({ keepDays: 30, budget: { cost: 2 } });
    await box.trust();
    expect(await box.gate()).toMatchObject({ keepDays: 0, budget: { steps: 5 } });
  });

  test('trust is for one repository with its checkouts, and for one file', async () => {
    const box = untrusting('setup: x');
    await box.trust();
    const linked = path.join(box.root, 'linked');
    box.repo.git('worktree', 'add', '--quiet', linked);
    expect((await readConfig(box.context(), linked)).setup).toEqual(['x']);
    const clone = box.newRepository('clone', { 'muster.yaml': 'setup: x' });
    await expect(readConfig(box.context(), clone.dir)).rejects.toThrow('not trusted');

    const other = path.join(box.repo.dir, 'other.yaml');
    box.repo.write({ 'other.yaml': 'setup: y' });
    await expect(box.gate({}, other)).rejects.toMatchObject({ command: `muster trust --config ${other}` });
    await box.trust({ config: 'other.yaml' });
    expect((await box.gate({}, other)).setup).toEqual(['y']);
    expect((await box.gate({}, path.join(box.repo.dir, 'muster.yaml'))).setup).toEqual(['x']);

    expect(await revokeTrust(box.context())).toMatchObject({ revoked: true });
    await expect(box.gate({}, other)).rejects.toThrow('not trusted');
    expect((await readSafeConfig(box.context(), box.repo.dir)).setup).toBeUndefined();
  });

  test('through any run of edits, only the last trusted commands are given out, and no check is lost', async () => {
    const box = untrusting();
    const command = fc.constantFrom('a', 'b');
    const edit = fc.record({ check: command, setup: command, teardown: command }, { requiredKeys: [] });
    const steps = fc.array(fc.oneof(edit, fc.constant('trust')), { maxLength: 5 });
    const commandsOf = ({ check, setup, teardown }) => ({
      check: check?.[0].command,
      setup: setup?.[0],
      teardown: teardown?.[0],
    });
    const property = fc.asyncProperty(steps, async (run) => {
      fs.rmSync(box.paths.trust, { recursive: true, force: true });
      box.edit('');
      let trusted = {};
      let written = {};
      for (const step of run) {
        if (step !== 'trust') written = step;
        box.edit(JSON.stringify(written));
        if (step === 'trust' && !(await box.passes())) {
          await box.gate({ askTrust: async () => true });
          trusted = written;
        }
        const given = commandsOf(await readSafeConfig(box.context(), box.repo.dir));
        expect(given.check).toBe(trusted.check);
        for (const key of ['setup', 'teardown']) expect([undefined, trusted[key]]).toContain(given[key]);
        if (await box.passes()) expect(given).toEqual({ ...written });
      }
    });
    await fc.assert(property, { numRuns: IS_SOAK ? 200 : 12 });
  });
});

describe('giving it', () => {
  test('the user is asked once, about what changed, and no value of env is stored', async () => {
    const box = untrusting('setup: a\nagents: {x: {env: {KEY: first-secret}}, y: {use: claude}}');
    const shown = [];
    const answering = (answer) => ({
      askTrust: async ({ settings }) => shown.push(renderSettings(settings)) > 0 && answer,
    });
    expect(await box.passes(answering(false))).toBe(false);
    expect(await box.passes(answering(true))).toBe(true);
    expect(await box.passes(answering(false))).toBe(true);
    expect(shown).toHaveLength(2);
    expect(JSON.stringify(readTrust(box.paths, box.gitDir))).not.toContain('secret');

    box.edit('setup: [a, "b\\e[2K\\r\\u200b\\nc"]\nagents: {x: {env: {KEY: second}}, y: {use: claude}}');
    await box.passes(answering(false));
    expect(shown[2]).toEqual([
      'setup (changed)',
      '    a',
      '  + b^[[2K^M<U+200B>',
      '  + c',
      'agents.x (changed)',
      '  - env: KEY=(an earlier value)',
      '  + env: KEY=second',
    ]);
  });

  test('an edit made while the question is open is not trusted by the answer', async () => {
    const box = untrusting('setup: a');
    const askTrust = async () => {
      box.edit('setup: b');
      return true;
    };
    expect((await box.gate({ askTrust })).setup).toEqual(['a']);
    expect(await box.passes()).toBe(false);
  });

  test('MUSTER_TRUST=1 covers the file as it was when the process began, and is stored', async () => {
    const box = untrusting('setup: a');
    const variable = box.withEnv({ MUSTER_TRUST: '1' });
    expect(await box.passes(box.withEnv({ MUSTER_TRUST: '0' }))).toBe(false);
    expect(await box.passes({ ...variable, startedAt: Date.now() - 600_000 })).toBe(false);
    expect(await box.passes({ ...variable, startedAt: Date.now() })).toBe(true);
    expect(await box.passes()).toBe(true);
  });

  test.each(['MUSTER_AGENT_ID', 'MUSTER_TERMINAL'])('no caller with %s can give it', async (mark) => {
    const box = untrusting('setup: a');
    const agent = { ...box.withEnv({ [mark]: 'x', MUSTER_TRUST: '1' }), askTrust: async () => true };
    await expect(box.trust({}, agent)).rejects.toThrow("can't trust");
    expect(await box.passes(agent)).toBe(false);
    box.repo.write({ 'muster.yaml': null, 'manage.py': '' });
    expect((await initProject(box.context(agent))).untrusted).toEqual(['devCommand']);
    expect(readTrust(box.paths, box.gitDir)).toEqual([]);
  });

  test("init's own proposal is trusted, and what it copies from uzi.yaml stands as it stood", async () => {
    const box = untrusting(undefined, { files: { 'manage.py': '', 'uzi.yaml': 'setup: x' } });
    expect((await initProject(box.context())).untrusted).toEqual(['setup']);
    await expect(box.gate()).rejects.toThrow('not trusted: setup.');
    box.repo.write({ 'muster.yaml': null });
    await box.trust();
    expect((await initProject(box.context())).untrusted).toBeUndefined();
    expect(await box.passes()).toBe(true);
  });
});

describe('an upgrade', () => {
  /** Leaves the data folder as a release without trust would have. */
  function forgetTrust({ paths }) {
    for (const each of [paths.trust, paths.trustBeginning]) fs.rmSync(each, { recursive: true, force: true });
  }

  test('trusts the files of repositories in use, once, as they are at the first run', async () => {
    const box = untrusting();
    await box.start('sam');
    box.edit('check: a');
    // Only this release has seen the repository so far.
    expect(await box.passes()).toBe(false);

    forgetTrust(box);
    await box.json(['ls']);
    box.edit('');
    await expect(box.gate()).rejects.toThrow('the removal of check');
    box.edit('check: a');
    expect(await box.passes()).toBe(true);
    const later = box.newRepository('later', { 'muster.yaml': 'check: a' });
    await expect(readConfig(box.context(), later.dir)).rejects.toThrow('not trusted');
  });

  test('finds a repository that only its history tells of, unless its file has changed since', async () => {
    const box = untrusting('setup: a');
    const edited = box.newRepository('edited', { 'muster.yaml': 'setup: a' });
    for (const { dir } of [box.repo, edited]) historyOf(box.paths, path.join(dir, '.git')).add('prompt');
    await trustEarlierProjects(box.context());
    const began = Date.parse(readBeginning(box.paths).at);
    const editNow = () => {
      edited.write({ 'muster.yaml': 'setup: b' });
      return fs.statSync(path.join(edited.dir, 'muster.yaml')).ctimeMs;
    };
    await expect.poll(editNow).toBeGreaterThan(began + 1);
    await expect(readConfig(box.context(), edited.dir)).rejects.toThrow('not trusted');
    expect(await box.passes()).toBe(true);
    await revokeTrust(box.context());
    expect(await box.passes()).toBe(false);
  });

  test('the files of version 1 open whole', () => {
    const { paths } = sandbox();
    const fixture = (name) =>
      fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/v1', name), 'utf8');
    writeFiles(paths.data, {
      [`trust/${repositoryKey('/shop/.git')}/${repositoryKey('/shop')}.json`]: fixture('trust.json'),
      'trust-began.json': fixture('trust-began.json'),
    });
    expect(readTrust(paths, '/shop/.git')).toEqual([JSON.parse(fixture('trust.json'))]);
    expect(readBeginning(paths)).toEqual(JSON.parse(fixture('trust-began.json')));
  });
});

describe('commands', () => {
  test('prompt makes nothing, and doctor says how things stand without using a program', async () => {
    const box = untrusting('worktreeRoot: ../trees\nagents: {h: {command: [idle]}}');
    await expect(box.start('sam')).rejects.toMatchObject({
      kind: 'usage',
      details: { hint: expect.stringContaining('muster trust') },
    });
    expect([fs.existsSync(box.paths.data), box.repo.has('../trees')]).toEqual([false, false]);
    const about = async () =>
      (await diagnose(box.context(), {})).filter(({ subject }) => ['h', 'trust'].includes(subject));
    expect(await about()).toMatchObject([{ subject: 'trust', level: 'note', hint: 'muster trust' }]);
    await box.trust();
    expect(await about()).toMatchObject([{ subject: 'h' }]);
  });

  test('an untrusted setting stops only the commands that would use it', async () => {
    const box = untrusting();
    const ctx = box.context();
    (await box.start('sam')).write({ 'a.txt': 'a' });
    const touch = 'touch "$SANDBOX/ran"';
    box.edit(`setup: ${touch}\nteardown: ${touch}`);
    await expect(checkpoint(ctx, { name: 'sam', kill: true })).rejects.toThrow('not trusted: teardown');
    await expect(checkpoint(ctx, { name: 'sam', check: 'true' })).rejects.toThrow('not trusted: setup');
    await expect(killAgents(ctx, { names: ['sam'] })).rejects.toThrow('not trusted: teardown');
    await expect(prune(ctx, {})).rejects.toThrow('not trusted: teardown');
    expect(box.repo.has('a.txt')).toBe(false);

    await checkpoint(ctx, { name: 'sam' });
    expect(await killAgents(ctx, { names: ['sam'], force: true })).toMatchObject([{ killed: true }]);
    await undo(ctx, {});
    const [{ problem }] = await resumeAgents(ctx, { names: ['sam'] });
    expect(problem.message).toContain('not trusted: setup');
    box.edit(`setup: ${touch}`);
    expect(await killAgents(ctx, { names: ['sam'] })).toMatchObject([{ killed: true }]);
    expect(box.repo.has('../ran')).toBe(false);
  });

  test('a refill that lacks trust makes nothing, and leaves word of it', async () => {
    const box = untrusting('pool: 1\nsetup: "true"');
    const ctx = box.context();
    await expect(warm(ctx, { size: 2 })).rejects.toThrow('not trusted');
    await expect(fillPool(ctx, await openProject(ctx))).rejects.toThrow('not trusted');
    expect(await warm(ctx, {})).toMatchObject({
      size: 1,
      ready: 0,
      error: expect.stringMatching(/^run muster trust/),
    });
    expect(await warm(ctx, { size: 0 })).toMatchObject({ size: 0, error: null });
  });

  test('no untrusted edit turns a check off', async () => {
    const box = untrusting('check: "false"');
    await box.trust();
    (await box.start('sam')).write({ 'a.txt': 'a' });
    for (const files of [
      { 'muster.yaml': 'portRange: 5000-5010' },
      { 'muster.yaml': 'check: []' },
      { 'muster.yaml': 'check: "true"' },
      { 'muster.yaml': '' },
      { 'muster.yaml': null },
      { 'uzi.yaml': 'portRange: 5000-5010' },
    ]) {
      box.repo.write(files);
      await expect(checkpoint(box.context(), { name: 'sam' })).rejects.toThrow(/not trusted: .*check/);
    }
    expect(box.repo.has('a.txt')).toBe(false);
  });

  test.each(['', '1'])(
    'a teardown that checkpoint --kill lands is not run (MUSTER_TRUST=%s)',
    async (value) => {
      const trusted = 'teardown:\n  - touch "$MUSTER_CHECKOUT/old"\n';
      const box = untrusting(trusted, { env: { MUSTER_TRUST: value } });
      await box.trust();
      (await box.start('sam')).write({ 'muster.yaml': `${trusted}  - touch "$MUSTER_CHECKOUT/new"\n` });
      const { kill } = await checkpoint(box.context(), { name: 'sam', kill: true });
      expect([kill.killed, box.repo.has('old'), box.repo.has('new')]).toEqual([true, true, false]);
      expect(box.warnings).toContainEqual(expect.stringMatching(/teardown.*muster trust/));
    },
  );
});

test('only the trust gate and the reader of your own file load config', () => {
  const src = path.resolve(import.meta.dirname, '../../../src');
  const loads = (file) =>
    /\b(loadConfig|readLayers|mergeLayers)\b/.test(fs.readFileSync(path.join(src, file), 'utf8'));
  const files = fs
    .readdirSync(src, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file) && loads(file));
  expect(files.sort()).toEqual([
    'config/load.ts',
    'fleet/project.ts',
    'fleet/trust/gate.ts',
    'fleet/trust/trust-state.ts',
  ]);
});
