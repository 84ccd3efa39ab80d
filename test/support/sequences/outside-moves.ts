/**
 * What agents and the user do without muster. Each move gives the name of what came of it, or nothing if it had
 * nothing to do.
 */
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { listProcesses } from '../../../src/base/processes.ts';
import { waitForAgents } from '../../../src/fleet/feed/wait.ts';
import { living, tipOf, write } from './model.ts';

function abortOperation(agent) {
  agent.git(agent.operation, '--abort');
  agent.operation = undefined;
  return 'abort';
}

/** An agent that is in the middle of a git operation aborts that instead of making the move. */
const unlessInOperation = (move) => (box, model, choice) =>
  choice.agent.operation ? abortOperation(choice.agent) : move(box, model, choice);

export const OUTSIDE_MOVES = {
  edit: unlessInOperation((_, model, { agent, pick, flag }) => {
    const file = `${agent.name}/${pick % 3}.txt`;
    if (flag && agent.work[file]) {
      agent.write({ [file]: null });
      agent.work[file] = null;
      return 'edit';
    }
    write(model, agent, file);
    if (flag) {
      agent.git('add', file);
      write(model, agent, file);
    }
    return 'edit';
  }),

  'edit ignored'(_, model, { agent, flag }) {
    write(model, agent, flag ? '.env' : 'data/rows.csv', agent.ignored);
    return 'edit ignored';
  },

  commit: unlessInOperation((_, model, { agent, pick }) => {
    write(model, agent, `${agent.name}/${pick % 3}.txt`);
    agent.git('add', '--all');
    agent.git('commit', '--message=work');
    return 'commit';
  }),

  /** Stops a rebase or a merge on a conflict, with the agent's edits in the autostash. */
  'begin operation': unlessInOperation((_, model, { agent, flag }) => {
    const file = `${agent.name}/clash.txt`;
    const commitFile = () => {
      write(model, agent, file);
      agent.git('add', file);
      agent.git('commit', '--message=clash', file);
      return agent.git('rev-parse', 'HEAD');
    };
    const otherSide = commitFile();
    agent.git('reset', '--soft', 'HEAD^');
    commitFile();
    agent.operation = flag ? 'merge' : 'rebase';
    expect(() => agent.git(agent.operation, '--autostash', otherSide)).toThrow();
    expect(agent.git('ls-files', '--unmerged')).toContain(file);
    return 'begin operation';
  }),

  'merge main': unlessInOperation((_, model, { agent, flag }) => {
    if (agent.clashes) return;
    write(model, agent, `${agent.name}/0.txt`);
    agent.git('add', '--all');
    agent.git('commit', '--message=work');
    // Where both sides changed one of its files, the agent's own version is the later one.
    agent.git(...(flag ? ['rebase', '-Xtheirs'] : ['merge', '--no-edit', '-Xours']), 'main');
    return 'merge main';
  }),

  async exit(box, _, { agent, pick }) {
    if (!agent.isRunning) return;
    const code = pick % 3 === 0 ? 1 : 0;
    fs.writeFileSync(path.join(box.root, `${agent.name}.exit`), `${code}\n`);
    await waitForAgents(box.context(), { names: [agent.name], until: ['exited'] });
    Object.assign(agent, { isRunning: false, hasFinished: code === 0 });
    return code === 0 ? 'finish' : 'fail';
  },

  async 'lose tmux'(box, model) {
    box.tmux('kill-server');
    const isLeft = (entry) => entry.variable('SANDBOX') === box.root && entry.variable('MUSTER_AGENT');
    await expect.poll(() => listProcesses().filter(isLeft), { interval: 20 }).toEqual([]);
    for (const agent of living(model)) Object.assign(agent, { isRunning: false, hasSession: false });
    return 'lose tmux';
  },

  'user commit'(box, model, { agent, pick }) {
    const file = `user-${++model.texts}.txt`;
    model.tip = box.repo.commit({ [file]: 'mine\n' });
    if (pick < 10 && !agent.operation) {
      write(model, agent, file);
      agent.clashes = true;
    } else model.userCommit = { id: model.tip, file };
    return 'user commit';
  },

  /** The user takes the last commit off main: their own by an amend, or a checkpoint by a reset. */
  'rewrite main'(box, model) {
    if (model.userCommit?.id === model.tip) {
      box.repo.git('rm', model.userCommit.file);
      box.repo.git('commit', '--amend', '--allow-empty', '--no-edit');
      model.retracted.push(model.userCommit.file);
      model.tip = tipOf(box);
      return 'amend';
    }
    const landing = model.undoable.findLast(({ after }) => after === model.tip);
    if (!landing) return;
    box.repo.git('reset', '--keep', landing.before);
    model.tip = landing.before;
    return 'reset';
  },
};
