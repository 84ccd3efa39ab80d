import channels from 'node:diagnostics_channel';
import { expect, test } from 'vitest';
import { startAgents } from '../../src/fleet/start/start.ts';
import { privateGitScene } from '../support/private-git.ts';

test('sandboxes that start together share their reads of the repository', async (context) => {
  const { ctx } = privateGitScene(context);
  const children = [];
  const note = ({ process }) => children.push(process);
  channels.subscribe('child_process', note);
  context.onTestFinished(() => channels.unsubscribe('child_process', note));
  await startAgents(ctx, { prompt: 'a task', agents: 'idle:4', sandbox: true });
  const count = (word) => children.filter(({ spawnargs }) => spawnargs.includes(word)).length;
  // Choosing the agents' names lists the refs too.
  expect(['for-each-ref', '--show-origin', 'ls-tree', 'update-ref'].map(count)).toEqual([2, 1, 1, 0]);
});

test('settings that depend on the branch are not shared', async (context) => {
  const { box, repo, start } = privateGitScene(context);
  box.at(box.home).write({ 'kim.config': '[user]\nname = Kim\n' });
  repo.git('config', 'includeIf.onbranch:**/*kim*.path', `${box.home}/kim.config`);
  const agents = [await start('sam'), await start('kim')];
  expect(await Promise.all(agents.map(({ sh }) => sh('git config user.name')))).toEqual(['Test', 'Kim']);
});
