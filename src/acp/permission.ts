import type { AgentContext, PermissionOption, RequestPermissionRequest } from '@agentclientprotocol/sdk';
import { fenced, listed } from '../base/text/words.ts';
import type { Asker, PermissionAnswer } from '../coder/events.ts';
import { describeCall, textContent } from './updates.ts';

type Choice = PermissionOption & { optionId: PermissionAnswer };

function choicesFor(categories: readonly string[]): Choice[] {
  const name = `Allow ${listed(categories)} for this conversation`;
  return [
    { optionId: 'once', kind: 'allow_once', name: 'Allow once' },
    ...(categories.length > 0 ? [{ optionId: 'conversation', kind: 'allow_always', name } as const] : []),
    { optionId: 'deny', kind: 'reject_once', name: 'Reject' },
  ];
}

/**
 * Puts permission requests to the client. An error, or an answer that was not on offer, counts as a denial.
 */
export function askerFor(client: AgentContext, sessionId: string, cwd: string): Asker {
  return async ({ call, reason, categories }, signal) => {
    const described = describeCall(call, cwd);
    // ACP's diff content holds one file, so a patch of many files, such as a landing's, is sent as text.
    const texts = [
      call.detail && fenced(call.detail),
      !call.diff && call.patch && fenced(call.patch, 'diff'),
      reason,
    ];
    const toolCall = {
      ...described,
      content: [...described.content, ...texts.flatMap((text) => (text ? textContent(text) : []))],
    };
    const options = choicesFor(categories);
    const request: RequestPermissionRequest = { sessionId, toolCall, options };
    try {
      const { outcome } = await client.request('session/request_permission', request, {
        cancellationSignal: signal,
        stopWaitingOnCancel: true,
      });
      const chosen = options.find(
        ({ optionId }) => outcome.outcome === 'selected' && outcome.optionId === optionId,
      );
      if (!chosen || chosen.optionId === 'deny') return 'deny';
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'tool_call_update', toolCallId: call.id, status: 'in_progress' },
      });
      return chosen.optionId;
    } catch {
      return 'deny';
    }
  };
}
