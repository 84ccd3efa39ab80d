import path from 'node:path';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { ignoring, MusterError, toProblem } from '../../base/error.ts';
import { listIfExists, realPathIfExists } from '../../base/files.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { projectFolders } from './agents-md.ts';
import { clip, listing, oneLine, pageFrom } from './bounds.ts';
import { BUILTIN_SKILLS } from './builtin-skills.ts';
import { readDecoded } from './text-file.ts';
import { defineTool } from './tool.ts';
import { workPath } from './work-path.ts';

const MAX_LISTED = 100;
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

type Skill = { name: string; description: string; body: string; folder?: string };

const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?\n)?---[ \t]*(?:\n|$)/;

export function parseSkill(text: string, folderName: string): Skill {
  const plain = text.replace(/\r\n?/g, '\n');
  const [whole = '', header = ''] = FRONT_MATTER.exec(plain) ?? [];
  const document = parseDocument(header, { schema: 'failsafe' });
  const field = (key: string) => {
    // Many skills have an unquoted colon in their description, which is invalid YAML, so a regex is the fallback.
    const value =
      document.errors.length === 0
        ? document.get(key)
        : new RegExp(`^${key}:(.*(?:\\n[ \\t].*)*)`, 'm').exec(header)?.[1];
    return typeof value === 'string' ? oneLine(value) : '';
  };
  const description = field('description');
  if (!description) throw new MusterError('usage', 'It has no description in a header between --- lines.');
  return {
    name: clip(field('name') || folderName, MAX_NAME_CHARS),
    description: clip(description, MAX_DESCRIPTION_CHARS),
    body: plain.slice(whole.length).trim(),
  };
}

/** Of skills with one name, the nearest to the work folder wins, then the user's, and last a built-in one. */
function findSkills({ paths }: BaseRuntime, cwd: string) {
  const skills = new Map<string, Skill>(BUILTIN_SKILLS.map((skill) => [skill.name, skill]));
  const problems: string[] = [];
  const { top, folders } = projectFolders(cwd);
  for (const base of new Set([paths.home, ...folders])) {
    const root = path.join(base, '.agents/skills');
    for (const name of ignoring(['EACCES', 'ELOOP'], () => listIfExists(root).sort()) ?? []) {
      try {
        const entry = listIfExists(path.join(root, name))
          .sort()
          .find((file) => /^skill\.md$/i.test(file));
        if (!entry) continue;
        const file = path.join(root, name, entry);
        // The user's own skills may link to anywhere. A repository's must stay inside its checkout.
        const real = base === paths.home ? (realPathIfExists(file) ?? file) : workPath(top, file).real;
        const skill = parseSkill(readDecoded({ real, name: entry }).text, name);
        skills.set(skill.name, { ...skill, folder: path.dirname(real) });
      } catch (error) {
        problems.push(`${path.join(root, name)} can't be used. ${toProblem(error).message}`);
      }
    }
  }
  return { skills, problems };
}

export function skillCatalogue(runtime: BaseRuntime, cwd: string): string {
  const { skills, problems } = findSkills(runtime, cwd);
  const lines = [...skills.values()].reverse().map(({ name, description }) => `- ${name}: ${description}`);
  const catalogue = listing([...lines, ...problems], MAX_LISTED, 'they can still be loaded by name');
  return `# Skills\nWhen one of these fits the task, load it with the skill tool first.\n${catalogue}`;
}

function skillFile({ name, folder }: Skill, file: string) {
  if (!folder) throw new MusterError('usage', `The skill ${name} has no files.`);
  try {
    return workPath(folder, file);
  } catch {
    throw new MusterError('usage', `${file} is not among the files of the skill ${name}.`);
  }
}

export const skill = defineTool({
  name: 'skill',
  kind: 'read',
  description: "Load a skill's instructions, or a file that they refer to.",
  input: z.object({
    name: z.string().describe('From the list of skills'),
    file: z.string().nullish().describe("A path inside the skill's folder"),
    offset: z.int().min(0).nullish().describe('Skip this many characters'),
  }),
  prepare({ name, file, offset }, { runtime, cwd, room }) {
    const page = (text: string) => pageFrom(text, offset ?? 0, room);
    const { skills } = findSkills(runtime, cwd);
    const found = skills.get(name);
    if (!found)
      throw new MusterError('usage', `There is no skill ${name}.`, {
        hint: `there are ${[...skills.keys()].join(', ')}`,
      });
    if (file) {
      const target = skillFile(found, file);
      return {
        title: `read ${target.name} of the skill ${name}`,
        action: { type: 'read', paths: [target.real] },
        run: async () => ({ text: page(readDecoded(target).text) }),
      };
    }
    const where = found.folder ? `\n\n[this skill's files are in ${found.folder}]` : '';
    return {
      title: `load the skill ${name}`,
      run: async () => ({ text: page(found.body) + where }),
    };
  },
});
