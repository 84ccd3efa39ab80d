import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { type CallName, call, type InputOf, type ResultOf } from '../api.ts';
import { toast } from './toasts.tsx';

/**
 * Runs one call at a time. `run` gives undefined if the call failed, or if another is under way.
 * Warnings become toasts. A problem does too, unless `inline` is set and the component is still mounted to show it.
 */
export function useCall({ inline = false } = {}) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const state = useRef({ isRunning: false, isGone: false }).current;
  useLayoutEffect(() => () => Object.assign(state, { isGone: true }), []);

  /** Shows a problem. Callers use this too, for a problem that comes inside a successful call's result. */
  function fail(found: Problem): undefined {
    if (inline && !state.isGone) setProblem(found);
    else toast.problem(found);
  }

  async function run<Name extends CallName>(
    name: Name,
    cwd: string | undefined,
    input: InputOf<Name>,
  ): Promise<ResultOf<Name> | undefined> {
    if (state.isRunning) return undefined;
    state.isRunning = true;
    setBusy(true);
    setProblem(undefined);
    const reply = await call(name, cwd, input);
    state.isRunning = false;
    setBusy(false);
    for (const warning of reply.warnings) toast.warn(warning);
    return 'problem' in reply ? fail(reply.problem) : reply.result;
  }

  return { run, busy, problem, fail };
}
