const OPEN = '<think>';
const CLOSE = '</think>';

type Listeners = { onText(delta: string): void; onReasoning(delta: string): void };

/** The length of the longest end of `text` that could be the start of `tag`. */
function partialTag(text: string, tag: string): number {
  let length = Math.min(text.length, tag.length - 1);
  while (length > 0 && !tag.startsWith(text.slice(-length))) length--;
  return length;
}

/**
 * Parts streamed text from the reasoning that a server without a reasoning parser leaves in it, between think tags. Only
 * a tag at the very start of a reply counts, so a reply that speaks of the tag stays whole.
 */
export function splitThinking({ onText, onReasoning }: Listeners) {
  let stage: 'start' | 'thinking' | 'after thinking' | 'text' = 'start';
  let held = '';
  let text = '';

  function take(length = held.length): string {
    const taken = held.slice(0, length);
    held = held.slice(length);
    return taken;
  }

  function say(): void {
    text += held;
    onText(take());
  }

  function add(delta: string): void {
    held += delta;
    if (stage === 'start') {
      const start = held.trimStart();
      if (start.startsWith(OPEN)) {
        held = start.slice(OPEN.length);
        stage = 'thinking';
      } else if (!OPEN.startsWith(start)) stage = 'text';
    }
    if (stage === 'thinking') {
      const end = held.indexOf(CLOSE);
      onReasoning(take(end < 0 ? held.length - partialTag(held, CLOSE) : end));
      if (end < 0) return;
      take(CLOSE.length);
      stage = 'after thinking';
    }
    if (stage === 'after thinking') {
      held = held.trimStart();
      if (held) stage = 'text';
    }
    if (stage === 'text') say();
  }

  /** Passes on what was held back, and returns all of the text. */
  function end(): string {
    if (stage === 'thinking') onReasoning(take());
    say();
    return text;
  }

  return { add, end };
}
