/** Runs the cockpit, the full-screen list that `ls -w` shows in a terminal. Its state and view are in `ui/cockpit/`. */

import { isDeepStrictEqual } from 'node:util';
import { EXIT_CODES, toProblem } from '../base/error.ts';
import { diffAgent } from '../fleet/changes/diff.ts';
import type { Context } from '../fleet/context.ts';
import { watchFleet } from '../fleet/feed/watch.ts';
import { findProject } from '../fleet/project.ts';
import { readScreen } from '../fleet/session/logs.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import { messageWithoutHint } from '../fleet/trust/refusal.ts';
import { press } from '../ui/cockpit/keys.ts';
import { type Cockpit, type Intent, selected, withAgents } from '../ui/cockpit/state.ts';
import { type Banner, renderCockpit } from '../ui/cockpit/view.ts';
import { renderPatch } from '../ui/diff.ts';
import { oneLine, visible } from '../ui/escape.ts';
import { type LiveScreen, openLiveScreen } from '../ui/live-screen.ts';
import type { Colours } from '../ui/terminal.ts';
import type { App } from './app.ts';
import { ACTIONS, type Result, start } from './cockpit-actions.ts';
import type { LsOptions } from './ls-options.ts';

const MAX_PREVIEW_CHARACTERS = 200_000;
const BANNER_MS = 8000;

/** With `--all`, the agent may belong to a repository other than the current one, so calls run in the agent's. */
const contextFor = (ctx: Context, agent: AgentJson, all: boolean | undefined) =>
  all ? { ...ctx, cwd: agent.repository } : ctx;

async function readPreview(
  ctx: Context,
  { id }: AgentJson,
  showing: Cockpit['showing'],
  colours: Colours,
): Promise<string[]> {
  if (showing === 'screen') return (await readScreen(ctx, id)).map(visible);
  const { patch } = await diffAgent(ctx, { name: id }, { decrypts: true });
  return patch ? renderPatch(patch.slice(0, MAX_PREVIEW_CHARACTERS), colours) : [colours.dim('No changes.')];
}

/** Keeps the selected agent's preview current, reading it again only when the agent has done something. */
function createPreview(
  load: (agent: AgentJson, showing: Cockpit['showing']) => Promise<string[]>,
  onChange: () => void,
) {
  let subject = '';
  let version = '';
  let lines: string[] = [];
  let isLoading = false;
  function update(cockpit: Cockpit): string[] {
    const agent = selected(cockpit);
    const wanted = `${agent?.id} ${cockpit.showing}`;
    if (wanted !== subject) {
      subject = wanted;
      version = '';
      lines = [];
    }
    if (!agent || isLoading) return lines;
    // `updatedAt` counts whole seconds, so a recently active agent is read again to catch output within that second.
    const isRecent = Date.now() - Date.parse(agent.updatedAt) < 2000;
    const latest = [
      agent.status,
      agent.added,
      agent.removed,
      isRecent ? Math.floor(Date.now() / 500) : agent.updatedAt,
    ].join();
    if (latest === version) return lines;
    version = latest;
    isLoading = true;
    void load(agent, cockpit.showing)
      .catch((error) => [oneLine(toProblem(error).message)])
      .then((loaded) => {
        if (wanted === subject) lines = loaded;
        isLoading = false;
        onChange();
      });
    return lines;
  }
  return update;
}

export async function runCockpit(app: App, options: LsOptions): Promise<void> {
  const { colours, streams, alert } = app.terminal;
  const quit = new AbortController();
  // Where there is no checkout, the list says so, or with `--all` does without one.
  const project = await findProject(app.ctx).catch(() => undefined);
  let cockpit: Cockpit = { agents: [], repository: project?.checkout, showing: 'screen', scroll: 0 };
  let banner: (Banner & { until: number }) | undefined;
  let screen: LiveScreen | undefined;
  let drawn: AgentJson[] = [];
  const redraw = () => screen?.redraw();
  const show = (text: string | undefined, isError = false, forMs = BANNER_MS) => {
    banner = text === undefined ? undefined : { text, isError, until: Date.now() + forMs };
    redraw();
  };
  const ctx = { ...app.ctx, progress: show, warn: (text: string) => show(text, true) };
  const previewOf = createPreview(
    (agent, showing) => readPreview(contextFor(ctx, agent, options.all), agent, showing, colours),
    redraw,
  );

  function showResult(result: Result): void {
    if (typeof result === 'object') cockpit = { ...cockpit, report: result, scroll: 0 };
    show(typeof result === 'string' ? result : undefined);
  }
  const showError = (error: unknown) => show(messageWithoutHint(error), true);

  function carryOut(intent: Intent, open: LiveScreen): void {
    if (intent.verb === 'start') {
      show('Starting...');
      cockpit = { ...cockpit, unstartedTask: undefined };
      start(project ? ctx : { ...ctx, cwd: intent.repository }, intent).then(showResult, (error) => {
        cockpit = { ...cockpit, unstartedTask: intent.task };
        showError(error);
      });
    } else if ('agent' in intent) {
      show(`${intent.verb === 'pick best' ? 'pick' : `${intent.verb} ${intent.agent.name}`}...`);
      const inRepository = contextFor(ctx, intent.agent, options.all);
      ACTIONS[intent.verb](inRepository, intent, { screen: open, colours }).then(showResult, showError);
    } else {
      if (intent.verb === 'interrupt') app.exitCode = EXIT_CODES.interrupted;
      quit.abort();
    }
  }

  function open(): LiveScreen {
    const opened = openLiveScreen(
      streams,
      (size) =>
        renderCockpit(
          cockpit,
          {
            ...options,
            colours,
            preview: previewOf(cockpit),
            banner: banner && banner.until > Date.now() ? banner : undefined,
          },
          size,
        ),
      (key) => {
        const [next, intent] = press(cockpit, key);
        cockpit = next;
        if (intent) carryOut(intent, opened);
        else if (!next.isPasting) show(undefined);
      },
    );
    return opened;
  }

  try {
    await watchFleet({ ...ctx, signal: AbortSignal.any([ctx.signal, quit.signal]) }, options, {
      alert,
      onUpdate({ agents, problem }) {
        // Drawing costs the most in an idle watch, so an unchanged list is drawn again only if time alone changes the
        // screen: a banner expires, a request's waiting time grows, or an active agent's preview is refreshed.
        const isTicking =
          banner !== undefined ||
          agents.some(({ request, updatedAt }) => request || Date.now() - Date.parse(updatedAt) < 3000);
        if (screen && !problem && !isTicking && isDeepStrictEqual(agents, drawn)) return;
        if (banner && banner.until < Date.now()) banner = undefined;
        drawn = agents;
        cockpit = withAgents(cockpit, agents);
        screen ??= open();
        if (problem) show(problem.message, true, 1000);
        redraw();
      },
    });
  } finally {
    screen?.close();
  }
}
