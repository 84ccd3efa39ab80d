import type { ComponentChildren } from 'preact';
import { Icon, type IconName } from './icon.tsx';

/** Stands in for a view that has nothing to show, and says why and what to do next. */
export function Empty(props: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading({ children = 'Loading…' }: { children?: ComponentChildren }) {
  return (
    <p class="loading" role="status">
      <Icon name="spinner" />
      {children}
    </p>
  );
}
