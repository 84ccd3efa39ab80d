/** A form of three questions, of which the second takes several choices. */
import { expect } from 'vitest';

const FORM = { colour: ['Red', 'Blue'], sizes: ['Small', 'Large', 'Huge'], shape: ['Round', 'Square'] };

export const FORM_ANSWERS = ['blue', '1 huge', '2', 'submit'];
export const FORM_RESULT = /Blue.*Small, Huge.*Square/;

/** The fields by which each program's tool differs from the others. */
const OWN_FIELDS = {
  AskUserQuestion: (_id, isMultiple) => ({ multiSelect: isMultiple }),
  request_user_input: (id) => ({ id }),
  ask_user: (_id, isMultiple) => ({ type: 'choice', multiSelect: isMultiple }),
  question: (_id, isMultiple) => ({ multiple: isMultiple }),
};

/** The message that has the scripted model ask the form with a program's `tool`. */
export function askForm(tool: keyof typeof OWN_FIELDS): string {
  const questions = Object.entries(FORM).map(([id, labels]) => ({
    header: id,
    question: `Which ${id}?`,
    options: labels.map((label) => ({ label, description: 'Worth a thought' })),
    ...OWN_FIELDS[tool](id, id === 'sizes'),
  }));
  return `TOOL<<${tool} ${JSON.stringify({ questions })}>>`;
}

/** Gives each answer with `muster answer`, and waits for the turn to end. */
export async function answerForm(box, agent, answers: string[]): Promise<void> {
  for (const answer of answers) {
    await agent.until({ request: { choices: expect.any(Array) } });
    await box.must('answer', agent.name, ...answer.split(' '));
  }
  await agent.until('ready');
}

/** What the model was last told by a tool. */
export const lastResult = (box): string =>
  box.model.requests.at(-1).messages.findLast(({ role }) => role === 'tool').text;
