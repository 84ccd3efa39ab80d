import { useLayoutEffect, useState } from 'preact/hooks';
import type { Link } from './connection.ts';
import { href } from './route.ts';
import { Badge, type Tone } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Tabs } from './ui/tabs.tsx';

const THEME_KEY = 'muster-theme';
const NEXT_THEME: Record<string, string> = { system: 'dark', dark: 'light', light: 'system' };

const LINKS: Record<Link, [Tone, string]> = {
  connecting: ['neutral', 'Connecting'],
  live: ['ok', 'Live'],
  offline: ['warn', 'Offline'],
  refused: ['bad', 'Locked'],
};

function ThemeButton() {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  return (
    <Button
      kind="quiet"
      icon="theme"
      label={`Theme: ${theme}`}
      onClick={() => setTheme(NEXT_THEME[theme] ?? 'system')}
    />
  );
}

const counted = (label: string, count: number) => (
  <>
    {label}
    {count > 0 && <Badge tone="warn">{count}</Badge>}
  </>
);

type Props = { section: string; link: Link; needy: { agents: number; conversations: number } };

export function Header({ section, link, needy }: Props) {
  const [tone, word] = LINKS[link];
  const tabs = [
    { id: 'fleet', href: href(), label: counted('Fleet', needy.agents) },
    { id: 'tasks', href: href('tasks'), label: 'Tasks' },
    { id: 'compare', href: href('compare'), label: 'Compare' },
    {
      id: 'conversations',
      href: href('conversations'),
      label: counted('Conversations', needy.conversations),
    },
  ];
  return (
    <header class="shell-header">
      <a class="brand" href={href()} aria-label="muster">
        <img src="/favicon.svg" alt="" width="22" height="22" />
        <span>muster</span>
      </a>
      <Tabs label="Views" tabs={tabs} current={section === 'agent' ? 'fleet' : section} />
      <span class={`shell-link push tone-${tone}`} title={word}>
        <span class="dot" />
        <span>{word}</span>
      </span>
      <ThemeButton />
    </header>
  );
}
