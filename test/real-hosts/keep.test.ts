import fs from 'node:fs';
import { expect, test } from 'vitest';
import { hostScene, SAMPLED_KINDS } from './support/scene.ts';

const WORK = [
  'echo data > .gitignore; git add .gitignore; git commit -qm ignore; git branch -f other HEAD',
  'echo ours > README.md; git commit -qam ours',
  'git switch -q other; echo theirs > README.md; git commit -qam theirs; git switch -q -',
  'mkdir data; head -c 3000000 /dev/urandom > data/rows; git init -q data/tool',
  'echo stashed >> server.js; git rebase --autostash other',
].join('; ');

for (const kind of SAMPLED_KINDS) {
  test(`${kind}: what a snapshot can't hold comes home with kill, and goes back with undo`, async (context) => {
    const { box, run, start } = await hostScene(context, kind);
    await start('sarah', WORK);
    const look = () => run('sarah', 'cksum data/rows; ls -A data/tool | cat; git status --short | cat');
    const before = await look();

    const [{ kept }] = await box.json(['kill', 'sarah']);
    expect(kept.paths).toEqual(['data/rows', 'data/tool/']);
    expect(kept.git).toContain('a rebase in progress');
    expect(fs.statSync(`${kept.folder}/files/data/rows`).size).toBe(3_000_000);

    await box.json(['undo']);
    await box.json(['resume', 'sarah']);
    expect([await look(), fs.existsSync(kept.folder)]).toEqual([before, false]);
    expect(await run('sarah', 'git rebase --abort >/dev/null 2>&1; tail -n 1 server.js')).toBe('stashed');
  });
}
