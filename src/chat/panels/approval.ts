/**
 * Lets the user answer the first open request. The composer keeps the keyboard: an answer is chosen while the
 * request is on the screen and then confirmed with Enter, and any other key drops the choice. So ordinary
 * typing never answers a request by accident.
 */
import { matchesKey } from '@earendil-works/pi-tui';
import type { PermissionAnswer } from '../../coder/events.ts';
import type { OpenRequest } from '../../socket/view.ts';
import { oneLine } from '../../ui/escape.ts';
import type { Colours } from '../../ui/terminal.ts';
import type { Card } from '../drawing/cards.ts';
import { spread } from '../drawing/text.ts';

const OPTIONS = [
  { letter: 'y', label: 'once', answer: 'once' },
  { letter: 'a', label: 'for this conversation', answer: 'conversation' },
  { letter: 'n', label: 'no', answer: 'deny' },
] as const;

/** Under this width the full labels would push the last answer off the line. */
const NARROW = 44;

type Option = (typeof OPTIONS)[number];
type Choice = { option: Option; isTyped: boolean };
type Draft = { isEmpty(): boolean; setDraft(text: string): void };

export type Approval = ReturnType<typeof createApproval>;

function optionsFor({ isAnswerable, categories }: OpenRequest): Option[] {
  return OPTIONS.filter(({ answer }) => isAnswerable && (answer !== 'conversation' || categories.length > 0));
}

const isSame = (a: OpenRequest, b: OpenRequest) => a.id === b.id && a.worker === b.worker;

/** `onLate` is called for an Enter that confirms a choice whose request has been answered elsewhere meanwhile. */
export function createApproval(
  draft: Draft,
  onAnswer: (request: OpenRequest, answer: PermissionAnswer) => void,
  onLate: () => void,
) {
  let card: Extract<Card, { type: 'request' }> | undefined;
  let others = 0;
  /** The answers can be chosen only once they have been drawn. */
  let isDrawn = false;
  /** A choice can be confirmed only once the request itself has been in view. */
  let isSeen = false;
  let chosen: Choice | undefined;
  /** A choice whose request has gone. The next key, if it is Enter, was meant for it and must send no message. */
  let orphan: Choice | undefined;

  function show(request: OpenRequest | undefined): void {
    card = request && { type: 'request', request };
    isDrawn = false;
    isSeen = false;
    orphan ??= chosen;
    chosen = undefined;
  }

  function unchoose(): void {
    chosen = undefined;
    orphan = undefined;
  }

  function step(key: string): number {
    if (matchesKey(key, 'ctrl+r')) return 1;
    if (!draft.isEmpty()) return 0;
    return matchesKey(key, 'left') ? -1 : Number(matchesKey(key, 'right') || matchesKey(key, 'tab'));
  }

  return {
    card: () => card,
    hasChoice: () => chosen !== undefined,
    markSeen(): void {
      isSeen = true;
    },
    unchoose,
    show,
    /**
     * Takes the open requests, and returns true if that changes which is shown. A request that is shown stays
     * until it is answered.
     */
    update(requests: readonly OpenRequest[]): boolean {
      const answerable = requests.filter(({ isAnswerable }) => isAnswerable);
      const candidates = answerable.length > 0 ? answerable : requests;
      const shown = card?.request;
      others = requests.length - 1;
      if (shown ? candidates.some((request) => isSame(request, shown)) : requests.length === 0) return false;
      show(candidates[0]);
      return true;
    },
    /** Takes a key, and returns false if the composer should get it too. */
    press(key: string): boolean {
      const before = chosen;
      const late = orphan;
      unchoose();
      if (late && key === '\r') {
        if (late.isTyped) draft.setDraft('');
        onLate();
        return true;
      }
      if (!card || !isDrawn) return false;
      if (before && key === '\r') {
        if (isSeen && before.isTyped) draft.setDraft('');
        if (isSeen) onAnswer(card.request, before.option.answer);
        else chosen = before;
        return true;
      }
      const options = optionsFor(card.request);
      const by = step(key);
      const next = before ? options.indexOf(before.option) + by : Math.min(0, by);
      const typed = options.find(({ letter }) => draft.isEmpty() && letter === key.toLowerCase());
      const option = by === 0 ? typed : options.at(next % options.length);
      chosen = option && { option, isTyped: by === 0 };
      return by !== 0;
    },
    render(width: number, colours: Colours): string[] {
      if (!card) return [];
      isDrawn = true;
      const { request } = card;
      const more = others > 0 ? ` · ${others} more` : '';
      if (!request.isAnswerable) {
        const advice = `This takes more than a yes or no: muster attach ${oneLine(request.worker ?? '')}`;
        return [spread(` ${colours.yellow(advice)}`, colours.dim(more), width)];
      }
      const labels = optionsFor(request).map((option) => {
        const label = width < NARROW && option.answer === 'conversation' ? 'always' : option.label;
        return option === chosen?.option
          ? colours.yellow.inverse(`[${option.letter} ${label}]`)
          : ` ${colours.yellow.bold(option.letter)} ${label} `;
      });
      const how = draft.isEmpty() ? 'a letter, then Enter' : 'Ctrl+R chooses';
      return [
        spread(
          ` ${labels.join(' ')}`,
          colours.dim(`${chosen ? 'Enter confirms' : how}${more} `),
          width,
          width,
        ),
      ];
    },
  };
}
