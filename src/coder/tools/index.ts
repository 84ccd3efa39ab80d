import type { CoderRuntime } from '../runtime.ts';
import { projectInstructions } from './agents-md.ts';
import { openBrowserTools } from './browser/index.ts';
import { codeGraph } from './code-graph.ts';
import { findFiles } from './find-files.ts';
import { openNotes } from './notes.ts';
import { listDir, readFile } from './read.ts';
import { runTerminal } from './run-terminal.ts';
import { search } from './search.ts';
import { skill, skillCatalogue } from './skills.ts';
import { openTerminals } from './terminals.ts';
import type { Toolbox } from './tool.ts';
import { webFetch } from './web-fetch.ts';
import { webSearch } from './web-search.ts';
import { editFile, writeFile } from './write.ts';

/** `cwd` is the real path of the work folder. */
export function openToolbox(runtime: CoderRuntime, cwd: string, conversationId: string): Toolbox {
  const terminals = openTerminals(cwd, conversationId);
  const notes = openNotes(runtime, cwd);
  const browser = openBrowserTools();
  return {
    tools: [
      readFile,
      writeFile,
      editFile,
      listDir,
      findFiles,
      search,
      codeGraph,
      runTerminal(terminals),
      webSearch,
      webFetch,
      skill,
      notes.tool,
      ...browser.tools,
    ],
    instructions: async () =>
      [projectInstructions(cwd), skillCatalogue(runtime, cwd), await notes.section()]
        .filter(Boolean)
        .join('\n\n'),
    releaseTerminals: terminals.releaseTurns,
    async close() {
      await Promise.all([terminals.releaseAll(), browser.close()]);
    },
  };
}
