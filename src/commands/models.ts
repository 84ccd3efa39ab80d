import { MusterError } from '../base/error.ts';
import { chooseModel } from '../coder/models/choose.ts';
import { listModels, type ModelView } from '../coder/models/list.ts';
import { runtimeFor } from '../conversation/coder-runtime.ts';
import { oneLine } from '../ui/escape.ts';
import { renderTable } from '../ui/table.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

const COLUMNS = [
  { title: 'MODEL' },
  { title: 'STATUS' },
  { title: 'CONTEXT' },
  { title: '$/M IN' },
  { title: '$/M OUT' },
];

function row({ id, status, isDefault, contextTokens, prices }: ModelView & { isDefault: boolean }): string[] {
  return [
    oneLine(id),
    isDefault ? `${status}, default` : status,
    ...[contextTokens, prices?.input, prices?.output].map((figure) => String(figure ?? '-')),
  ];
}

export const define: Define = (command, app) => {
  command
    .description(
      "List the built-in agent's models: those that muster knows, those in your config, and those on your own servers.",
    )
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => {
      const { ctx, terminal } = app;
      const runtime = await runtimeFor(ctx, ctx.cwd);
      const models = await listModels(runtime, { all: true });
      const chosen = await chooseModel(runtime).catch((error) => {
        if (!(error instanceof MusterError)) throw error;
        ctx.warn(`${error.message}\nhint: ${error.details.hint}`);
      });
      const result = models.map((model) => ({ ...model, isDefault: model.id === chosen }));
      answer(app, options, result, () =>
        renderTable(COLUMNS, result.map(row), terminal.colours, terminal.width()),
      );
    });
  examples(command, 'muster models');
};
