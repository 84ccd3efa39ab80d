import { formatDuration } from '../base/text/duration.ts';
import { listed } from '../base/text/words.ts';
import { type HistoryView, listHistory } from '../fleet/undo/list-history.ts';
import { shortId } from '../git/refs.ts';
import { oneLine } from '../ui/escape.ts';
import { renderTable } from '../ui/table.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

const COLUMNS = [
  { title: 'ID' },
  { title: 'WHEN' },
  { title: 'ACTION' },
  { title: 'AGENTS', least: 12 },
  { title: 'DETAIL', least: 12 },
];

function row({ id, at, action, agents, landed, synced, snapshots, undoes, undoneBy }: HistoryView): string[] {
  const details = [
    ...(undoneBy ? [`undone by ${undoneBy}`] : []),
    ...(undoes ? [`undid ${undoes}`] : []),
    ...landed.map(({ into, before, after }) => `${into} ${shortId(before)}..${shortId(after)}`),
    ...new Set(synced.map(({ base }) => `with ${base}`)),
    ...snapshots.map(({ ref }) => ref),
  ];
  return [
    String(id),
    `${formatDuration(Date.now() - Date.parse(at))} ago`,
    action,
    listed(agents, 5),
    details.join(', '),
  ].map(oneLine);
}

export const define: Define = (command, app) => {
  command.option(...JSON_FLAG).action(async (options: JsonOption) => {
    const { colours, width } = app.terminal;
    answer(app, options, await listHistory(app.ctx), (entries) =>
      entries.length > 0
        ? renderTable(COLUMNS, entries.map(row), colours, width())
        : ['muster has done nothing here yet.'],
    );
  });
  examples(command, 'muster history');
};
