import type { BaseRuntime } from './base/runtime.ts';
import { projectInstructions } from './tools/agents-md.ts';
import { openBrowserTools } from './tools/browser/index.ts';
import { codeGraph } from './tools/code-graph.ts';
import { findFiles } from './tools/find-files.ts';
import { openNotes } from './tools/notes.ts';
import { listDir, readFile } from './tools/read.ts';
import { runTerminal } from './tools/run-terminal.ts';
import { search } from './tools/search.ts';
import { skill, skillCatalogue } from './tools/skills.ts';
import { openTerminals } from './tools/terminals.ts';
import type { Toolbox } from './tools/tool.ts';
import { webFetch } from './tools/web-fetch.ts';
import { webSearch } from './tools/web-search.ts';
import { editFile, writeFile } from './tools/write.ts';

/** Creates the standard tools of one conversation. `cwd` is the real path of the work folder. */
export function openToolbox(runtime: BaseRuntime, cwd: string, conversationId: string): Toolbox {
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
    instructions: async () => ({
      project: runtime.redact(projectInstructions(cwd)),
      skills: runtime.redact(skillCatalogue(runtime, cwd)),
      notes: runtime.redact(await notes.section()),
    }),
    releaseTerminals: terminals.releaseTurns,
    async close() {
      await Promise.all([terminals.releaseAll(), browser.close()]);
    },
  };
}
