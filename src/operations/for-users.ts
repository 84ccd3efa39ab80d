/**
 * The operations that only the user may ask for, through the web page. They have no guards against a model's input,
 * and `answer` would let a model approve an agent's request.
 */

import * as z from 'zod';
import { checksInput, recallChecks } from '../fleet/basis/known-checks.ts';
import { hunksInput, readFileChange } from '../fleet/changes/changed-files.ts';
import { pick, pickInput } from '../fleet/compare/pick.ts';
import { answerQuestion, questionInput } from '../fleet/messages/answer-question.ts';
import { answerAgent, answerInput } from '../fleet/messages/approve-deny.ts';
import { autoOffInput, autoOnInput, turnAutoOff, turnAutoOn } from '../fleet/messages/background-auto.ts';
import { logsInput, readLogs } from '../fleet/session/logs.ts';
import { resumeAgents, resumeInput } from '../fleet/session/resume.ts';
import { stopAgents, stopInput } from '../fleet/session/stop.ts';
import { forkAgent, forkInput } from '../fleet/start/fork.ts';
import { listHistory } from '../fleet/undo/list-history.ts';
import { undo, undoInput } from '../fleet/undo/undo.ts';
import { defineOperation } from './operation.ts';

export const USER_OPERATIONS = {
  answer: defineOperation({ effect: 'changes', input: answerInput, run: answerAgent }),
  choose: defineOperation({ effect: 'changes', input: questionInput, run: answerQuestion }),
  pick: defineOperation({ effect: 'changes', input: pickInput, run: pick }),
  fork: defineOperation({ effect: 'adds', input: forkInput, run: forkAgent }),
  stop: defineOperation({ effect: 'changes', input: stopInput, run: stopAgents }),
  resume: defineOperation({ effect: 'adds', input: resumeInput, run: resumeAgents }),
  undo: defineOperation({ effect: 'changes', input: undoInput, run: undo }),
  autoOn: defineOperation({ effect: 'changes', input: autoOnInput, run: turnAutoOn }),
  autoOff: defineOperation({ effect: 'changes', input: autoOffInput, run: turnAutoOff }),
  history: defineOperation({ effect: 'reads', input: z.object({}), run: listHistory }),
  logs: defineOperation({ effect: 'reads', input: logsInput, run: readLogs }),
  hunks: defineOperation({ effect: 'reads', input: hunksInput, run: readFileChange }),
  knownChecks: defineOperation({ effect: 'reads', input: checksInput, run: recallChecks }),
};
