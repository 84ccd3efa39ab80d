import type { ComponentChildren } from 'preact';
import { Icon, type IconName } from './icon.tsx';

type Tab = { id: string; href: string; label: ComponentChildren; icon?: IconName };

/** Tabs are links, so that each has an address and Back works. */
export function Tabs({ label, tabs, current }: { label: string; tabs: Tab[]; current: string | undefined }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.id} href={tab.href} aria-current={tab.id === current ? 'page' : undefined}>
          {tab.icon && <Icon name={tab.icon} />}
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
