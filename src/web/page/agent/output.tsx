import { useLayoutEffect, useRef } from 'preact/hooks';
import { visible } from '../../../ui/escape.ts';
import './agent.css';

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour and cursor codes, which programs print even to a pipe
const CODES = /\x1b\[[\d;?]*[A-Za-z]/g;
const NEAR_END_PX = 24;

/** Shows what a program printed, and follows its end unless the reader has scrolled away. */
export function Output({ label, text }: { label: string; text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={element}
      class="program-output"
      role="log"
      aria-live="off"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keyboard can scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {visible(text.replace(CODES, '')).trimEnd() || <span class="muted">It has printed nothing.</span>}
    </pre>
  );
}
