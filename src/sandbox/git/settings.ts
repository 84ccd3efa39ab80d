/** Gives a sandbox the user's git settings, so that git behaves there as it does outside, but none of their secrets. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { isInside, makePrivateDir, readIfExists, writeAtomic } from '../../base/files.ts';
import { splitLines } from '../../git/git.ts';
import { type Setting, sourcesOf } from '../../git/settings-files.ts';
import { type Borrowed, GIVEN_SETTINGS, type Site } from './layout.ts';
import { readRealSettings } from './shared-reads.ts';

/** Any tool may keep a token in a section of its own, so only the sections that shape git's work are passed on. */
const WANTED_SECTION =
  /^(am|apply|author|blame|branch|checkout|color|commit|committer|core|diff|feature|fetch|filter|grep|hooks?|i18n|index|lfs|log|merge|pack|protocol|pull|push|rebase|remote|rerere|sparse|splitindex|stash|status|submodule|tag|url|user)\./;

/** These describe the real git folder, reach for the user's credentials, or name a file that a sandbox lacks. */
const UNWANTED_KEY =
  /^(core\.(repositoryformatversion|bare|worktree|prefersymlinkrefs|fsmonitor|sshcommand|askpass|gitproxy|excludesfile|attributesfile)|commit\.template|diff\.orderfile|blame\.ignorerevsfile|lfs\.storage|user\.signingkey)$|\.[^.]*(token|password|secret|proxy)$/;

/** A sandbox has no key to sign with, no need of upkeep, and an `info` folder that it can't write. */
const OVERRIDES = Object.entries({
  'commit.gpgsign': 'false',
  'tag.gpgsign': 'false',
  'push.gpgsign': 'false',
  'gc.auto': '0',
  'repack.updateserverinfo': 'false',
  'maintenance.auto': 'false',
  'core.logallrefupdates': 'true',
}).map(([key, value]) => ({ key, value }));

/** git reads these only from the repository's own file, and not from one that it includes. */
const FORMAT_KEY = /^(core\.repositoryformatversion|extensions\.(objectformat|partialclone|worktreeconfig))$/;

const RULE_FILES = { 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' };

/** Takes the password out of any address, and the user name too out of a web address, where it may be a token. */
const withoutLogin = (text: string) =>
  text.replace(/\b(https?:\/\/)[^/\s]*@/gi, '$1').replace(/(:\/\/[^/\s:@]*):[^/\s]*@/g, '$1@');

type Entry = Pick<Setting, 'key' | 'value'>;

export function withoutSecrets(settings: readonly Entry[]): Entry[] {
  return settings
    .filter(({ key }) => WANTED_SECTION.test(key) && !UNWANTED_KEY.test(key))
    .map(({ key, value }) => ({ key: withoutLogin(key), value: value && withoutLogin(value) }));
}

/** Writes settings as a file that git reads back as they were. */
export function formatSettings(settings: readonly Entry[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const format = ({ key, value }: Entry) => {
    const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')];
    const subsection = first === last ? '' : ` ${quoted(key.slice(first + 1, last))}`;
    const assignment = value === undefined ? '' : ` = ${quoted(value)}`;
    return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)}${assignment}\n`;
  };
  return settings.map(format).join('');
}

function listAlternates(objects: string, found = new Set<string>()): string[] {
  for (const line of splitLines(readIfExists(path.join(objects, 'info/alternates')) ?? '')) {
    const alternate = path.resolve(objects, line);
    if (!line.startsWith('#') && !found.has(alternate)) listAlternates(alternate, found.add(alternate));
  }
  return [...found];
}

/** Writes the settings that the private folder includes. Returns the text of that folder's own config file. */
export async function giveSettings(site: Site): Promise<string> {
  const { layout, gitDir, outside } = site;
  const all = await readRealSettings(site);
  const users = all.filter(({ scope }) => scope !== 'command');
  const home = outside.env.HOME || os.homedir();
  const pathIn = (key: string) =>
    users.findLast((setting) => setting.key === key)?.value?.replace(/^~\//, `${home}/`);
  // A program may start git without the variable that names the general settings, so these hold them too.
  const given = withoutSecrets(users);
  const add = (key: string, value: string) => given.push({ key, value });
  makePrivateDir(layout.settings);

  for (const [key, name] of Object.entries(RULE_FILES)) {
    const usual = path.join(outside.env.XDG_CONFIG_HOME || path.join(home, '.config'), 'git', name);
    const source = pathIn(key) ?? usual;
    // A relative path leads into the worktree, inside as outside.
    if (path.isAbsolute(source)) writeAtomic(path.join(layout.settings, name), readIfExists(source) ?? '');
    add(key, path.isAbsolute(source) ? path.join(GIVEN_SETTINGS, name) : source);
  }

  const hooks = pathIn('core.hookspath');
  ignoring(['ENOENT'], () => fs.unlinkSync(layout.hooks));
  if (hooks && path.isAbsolute(hooks) && !isInside(path.join(gitDir, 'hooks'), hooks)) {
    fs.symlinkSync(hooks, layout.hooks);
    add('core.hookspath', layout.hooks);
  }

  writeAtomic(path.join(layout.settings, 'config'), formatSettings([...given, ...OVERRIDES]));
  const isGeneral = ({ scope, key }: Setting) => /^(system|global)$/.test(scope) || key.startsWith('user.');
  const system = [...withoutSecrets(users.filter(isGeneral)), ...OVERRIDES];
  writeAtomic(path.join(layout.settings, 'system'), formatSettings(system));
  const borrowed: Borrowed = {
    version: 1,
    lfsStore: path.resolve(gitDir, pathIn('lfs.storage') ?? 'lfs', 'objects'),
    alternates: listAlternates(path.join(gitDir, 'objects')),
    sources: sourcesOf(outside, gitDir, all),
  };
  writeAtomic(layout.borrowed, JSON.stringify(borrowed));

  return formatSettings([
    ...users.filter(({ scope, key }) => scope === 'local' && FORMAT_KEY.test(key)),
    // A gc inside would drop the objects that the repository has too, and the user's gc may then drop those.
    { key: 'extensions.preciousobjects', value: 'true' },
    { key: 'core.bare', value: 'false' },
    { key: 'include.path', value: path.join(GIVEN_SETTINGS, 'config') },
  ]);
}
