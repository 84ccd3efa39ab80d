import { describe, expect, test } from 'vitest';
import { hostScene, SAMPLED_KINDS } from './support/scene.ts';

describe.for(SAMPLED_KINDS)('%s', (kind) => {
  test('a backlog runs one task at a time on a host, and is checked there', async (context) => {
    const config = 'check: test -n "$ON_HOST"\n';
    const { box, repo, far } = await hostScene(context, kind, { config, host: { env: { ON_HOST: 'yes' } } });
    const input = JSON.stringify(['echo one > a.txt', 'cp a.txt b.txt'].map((prompt) => ({ prompt })));
    const flags = ['--host=far', '--agents=worker', '--max-running=1', '--land'];
    expect(await box.json(['prompt', '--tasks', '-', ...flags], { input })).toMatchObject([{ host: 'far' }]);
    expect(await box.json(['wait'])).toEqual([]);
    expect(await box.json(['tasks'])).toMatchObject([{ state: 'landed' }, { state: 'landed' }]);
    expect(repo.read('b.txt')).toBe('one\n');
    await expect.poll(far.remains).toEqual([]);
  });
});
