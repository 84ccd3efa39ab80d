import type { Adapter } from '../adapter.ts';

/** This adapter follows aider's documentation, and is untested. Given a message, aider works on it and exits. */
export const aider: Adapter = {
  name: 'aider',
  inSandbox: () => ({ variables: ['AIDER_*', 'ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENAI_API_BASE'] }),
  launch({ prompt, promptFile, model }) {
    // aider takes a message that starts with ! or / for a command. A space in front prevents that.
    const message = /^[!/]/.test(prompt) ? [`--message= ${prompt}`] : ['--message-file', promptFile];
    return {
      args: [...(model === undefined ? [] : [`--model=${model}`]), ...(prompt === '' ? [] : message)],
    };
  },
};
