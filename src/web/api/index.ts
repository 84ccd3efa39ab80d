/**
 * This folder holds all that the page can do and watch, and knows nothing of HTTP. A call is a function that
 * `POST /api/NAME` runs once. A topic is a value that changes, to which a page subscribes. The page imports the types
 * of these two tables, so the compiler checks both sides against them.
 */
import { AGENT_CALLS, AGENT_TOPICS } from './agent.ts';
import { CONVERSATION_CALLS, CONVERSATION_TOPICS } from './conversation.ts';
import { FLEET_CALLS, FLEET_TOPICS } from './fleet.ts';
import { REPOSITORY_CALLS, REPOSITORY_TOPICS } from './repository.ts';
import { RESULT_CALLS, RESULT_TOPICS } from './results.ts';
import { TASK_CALLS, TASK_TOPICS } from './tasks.ts';

export const CALLS = {
  ...FLEET_CALLS,
  ...REPOSITORY_CALLS,
  ...RESULT_CALLS,
  ...TASK_CALLS,
  ...AGENT_CALLS,
  ...CONVERSATION_CALLS,
};

export const TOPICS = {
  ...FLEET_TOPICS,
  ...REPOSITORY_TOPICS,
  ...RESULT_TOPICS,
  ...TASK_TOPICS,
  ...AGENT_TOPICS,
  ...CONVERSATION_TOPICS,
};
