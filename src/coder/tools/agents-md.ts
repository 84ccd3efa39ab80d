import path from 'node:path';
import { ignoring, toProblem } from '../../base/error.ts';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { clip } from './bounds.ts';
import { readDecoded } from './text-file.ts';
import { workPath } from './work-path.ts';

const MAX_CHARS = 32_000;

/**
 * Finds the top of the checkout that holds the work folder, and lists each folder from there down to the work folder.
 * Outside a repository, the work folder is the top.
 */
export function projectFolders(cwd: string): { top: string; folders: string[] } {
  const folders: string[] = [];
  for (let folder = cwd; !folders.includes(folder); folder = path.dirname(folder)) {
    folders.unshift(folder);
    if (ignoring(['EACCES'], () => lstatIfExists(path.join(folder, '.git')))) return { top: folder, folders };
  }
  return { top: cwd, folders: [cwd] };
}

/** If the name is spelled in several ways, the one in capitals is used. */
function instructionsIn(folder: string, top: string, cwd: string): string {
  const entries = ignoring(['EACCES'], () => listIfExists(folder)) ?? [];
  const [entry] = entries.filter((name) => /^agents\.md$/i.test(name)).sort();
  if (!entry) return '';
  const file = path.join(folder, entry);
  const name = path.relative(cwd, file);
  try {
    const text = readDecoded(workPath(top, file)).text.trim();
    const advice = `read the rest of ${name} with ${folder === cwd ? 'read_file' : 'run_terminal'}`;
    return text && `# The project's instructions, from ${name}\n${clip(text, MAX_CHARS, advice)}`;
  } catch (error) {
    return `# The project's instructions\nTell the user that ${name} can't be read. ${toProblem(error).message}`;
  }
}

/** The system prompt's section for each AGENTS.md from the top of the checkout down, or '' if there is none. */
export function projectInstructions(cwd: string): string {
  const { top, folders } = projectFolders(cwd);
  const sections = folders.map((folder) => instructionsIn(folder, top, cwd)).filter(Boolean);
  if (sections.length > 1) sections.push('Where these files disagree, the later one holds.');
  return sections.join('\n\n');
}
