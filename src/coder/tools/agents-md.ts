import { toProblem } from '../../base/error.ts';
import { listIfExists } from '../../base/files.ts';
import { clip } from './bounds.ts';
import { readDecoded } from './text-file.ts';
import { workPath } from './work-path.ts';

const MAX_CHARS = 32_000;

/**
 * The system prompt's section for the work folder's AGENTS.md, or '' if there is none. If the name is spelled in
 * several ways, the one in capitals is used.
 */
export function projectInstructions(cwd: string): string {
  const [name] = listIfExists(cwd)
    .filter((entry) => /^agents\.md$/i.test(entry))
    .sort();
  if (!name) return '';
  try {
    const text = readDecoded(workPath(cwd, name)).text.trim();
    return text && `# The project's instructions, from ${name}\n${clip(text, MAX_CHARS)}`;
  } catch (error) {
    return `# The project's instructions\nTell the user that ${name} can't be read. ${toProblem(error).message}`;
  }
}
