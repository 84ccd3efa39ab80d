import { expect, test } from 'vitest';
import { hostScene } from './support/scene.ts';

test("ssh: an agent's last message reaches ls and compare, also once it is stopped", async (context) => {
  const { box, row, start } = await hostScene(context, 'ssh', { config: 'check: test -f a.txt\n' });
  const said = { lastMessage: 'working\nI am not sure\nready>' };
  expect(await start('sarah', 'touch a.txt; echo I am not sure')).toMatchObject(said);
  expect(await box.json(['compare'])).toMatchObject([said]);
  await box.json(['stop', 'sarah']);
  expect((await row('sarah')).lastMessage).toContain('I am not sure');
});
