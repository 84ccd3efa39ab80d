/** Each icon is an SVG path, drawn as strokes on a grid of 16 by 16. */
const PATHS = {
  alert: 'M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01',
  back: 'M13 8H3M7 4 3 8l4 4',
  bolt: 'M9 1.5 3.5 9H8l-1 5.5L12.5 7H8z',
  branch: 'M4.5 2v8.5a1.75 1.75 0 1 0 .01 0M11.5 6a1.75 1.75 0 1 0-.01 0c0 3-7 1.5-7 4.5',
  chat: 'M2.5 3h11v8H7l-3 2.5V11H2.5z',
  check: 'm3 8.5 3.2 3.2L13 4.5',
  'chevron-down': 'm4 6 4 4 4-4',
  'chevron-right': 'm6 4 4 4-4 4',
  close: 'm4 4 8 8M12 4l-8 8',
  columns: 'M2 3h5v10H2zM9 3h5v10H9z',
  external: 'M9.5 2.5h4v4M13.5 2.5l-6 6M11.5 9.5v4h-9v-9h4',
  file: 'M3.5 2H9l3.5 3.5V14h-9zM9 2v3.5h3.5',
  flag: 'M3.5 14V2.5h9L10.5 6l2 3.5h-9',
  fleet: 'M3.5 7v6M8 3v10M12.5 7v6',
  folder: 'M2 3.5h4L7.5 5H14v7.5H2z',
  globe: 'M8 2a6 6 0 1 0 .01 0M2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12',
  history: 'M8 2a6 6 0 1 0 .01 0M8 5v3.3l2.2 1.4',
  info: 'M8 2a6 6 0 1 0 .01 0M8 7.5V11M8 5.2v.01',
  key: 'M5 8a3 3 0 1 0 .01 0M7.2 8.8 13.5 2.5M11 5l2 2',
  keyboard: 'M1.5 4h13v8h-13zM4.5 6.7h.01M8 6.7h.01M11.5 6.7h.01M5.5 9.5h5',
  land: 'M4.5 5.5a1.75 1.75 0 1 0-.01 0V14M4.5 5.5c0 3 3 4.25 5.75 4.25a1.75 1.75 0 1 0 0-.01',
  play: 'M5 3v10l8-5z',
  plus: 'M8 3v10M3 8h10',
  refresh: 'M13.5 2.5V6H10M13.2 6A5.5 5.5 0 1 0 13 10.3',
  search: 'M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3l3.2 3.2',
  send: 'M14 2 2 6.5l5 2.5 2.5 5zM14 2 7 9',
  shield: 'M8 1.8 3 3.6v4.2c0 3 2 5.2 5 6.4 3-1.2 5-3.4 5-6.4V3.6z',
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  stop: 'M8 2a6 6 0 1 0 .01 0M6.2 6.2h3.6v3.6H6.2z',
  terminal: 'm3 4.5 3.5 3.5L3 11.5M8.5 12H13',
  theme: 'M8 2a6 6 0 1 0 .01 0M8 2v12M8 5.3h5M8 8h6M8 10.7h5',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
