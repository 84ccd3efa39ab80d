import type { Adapter } from '../adapter.ts';

/** This adapter follows cursor-agent's documentation, and is untested. */
export const cursorAgent: Adapter = {
  name: 'cursor-agent',
  inSandbox: () => ({ variables: ['CURSOR_API_KEY'] }),
  launch({ prompt, model }) {
    // The documentation mentions no `--`, so a leading space keeps the prompt from being read as a flag or a
    // subcommand.
    const text = /^[-!/]|^[a-z-]+$/.test(prompt) ? ` ${prompt}` : prompt;
    return { args: [...(model === undefined ? [] : ['--model', model]), ...(prompt === '' ? [] : [text])] };
  },
};
