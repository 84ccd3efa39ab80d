/** Runs graphify, an optional program that indexes a project's definitions and references, and reads its graph. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { run } from '../../base/run.ts';
import { withoutRepositoryVariables } from '../../git/environment.ts';
import { graphLock } from '../../state/locks.ts';
import type { Hit } from './grep.ts';
import type { ToolContext } from './tool.ts';

const SECONDS = 120;
const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
/** These relations say where a thing is defined. Every other relation is a use of the thing. */
const OWNING = ['contains', 'method', 'rationale_for'];

const location = { source_file: z.string().nullish(), source_location: z.string().nullish() };
const graphSchema = z.object({
  nodes: z.array(
    z.object({ id: z.string(), label: z.string(), file_type: z.string().nullish(), ...location }),
  ),
  links: z.array(z.object({ source: z.string(), target: z.string(), relation: z.string(), ...location })),
});

type Graph = z.infer<typeof graphSchema>;

/** Relative entries of PATH are skipped, because they could run a file of the repository without asking. */
export function findGraphify({ env }: ToolContext): string | undefined {
  return (env.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, 'graphify'))
    .find((file) => fs.existsSync(file));
}

/** Brings the graph up to date, without calling a model. The graph is stored outside the work folder. */
export async function buildGraph(
  { runtime, cwd, env, signal }: ToolContext,
  program: string,
): Promise<Graph> {
  const out = path.join(runtime.paths.project(cwd), 'graphify-out');
  makePrivateDir(out);
  const settings = { GRAPHIFY_OUT: out, GRAPHIFY_NO_AUTO_REFRESH: '1' };
  const at = { cwd, env: { ...withoutRepositoryVariables(env), ...settings } };
  const limits = { timeoutMs: SECONDS * 1000, maxBytes: MAX_OUTPUT_BYTES, signal };
  const build = async () => {
    signal.throwIfAborted();
    // Without --force, graphify keeps the old graph when the new one is smaller.
    const ran = await run(at, program, ['update', cwd, '--no-cluster', '--force'], limits);
    signal.throwIfAborted();
    if (ran.timedOut || ran.overflowed)
      throw new MusterError('timeout', `it passed its ${ran.timedOut ? 'time' : 'size'} limit`);
    if (ran.code !== 0)
      throw new MusterError('failed', ran.stderr.trim().split('\n').at(-1) || `exit code ${ran.code}`);
    const graph = parseJson(graphSchema, readIfExists(path.join(out, 'graph.json')));
    if (!graph) throw new MusterError('failed', "its graph.json can't be read");
    return graph;
  };
  return withLock(graphLock(runtime.paths, cwd), build, {
    signal,
    timeoutMs: limits.timeoutMs,
  });
}

function hitAt(cwd: string, at: Pick<Graph['nodes'][number], keyof typeof location>, text: string): Hit[] {
  const line = Number(/\d+/.exec(at.source_location ?? '')?.[0]);
  return at.source_file && line
    ? [{ file: path.relative(cwd, path.resolve(cwd, at.source_file)), line, text }]
    : [];
}

/** A function's label is `name()`, and a method's is `.name()`. */
const isNamed = (label: string, symbol: string) => label.replace(/^\.|\(\)$/g, '') === symbol;

/** Lists every definition in the graph, or only those of `symbol`. */
export function definitionsIn({ nodes }: Graph, cwd: string, symbol?: string): Hit[] {
  return nodes
    .filter((node) => node.file_type !== 'rationale' && node.label !== path.basename(node.source_file ?? ''))
    .filter(({ label }) => symbol === undefined || isNamed(label, symbol))
    .flatMap((node) => hitAt(cwd, node, node.label));
}

export function referencesIn({ nodes, links }: Graph, cwd: string, symbol: string): Hit[] {
  const labels = new Map(nodes.map(({ id, label }) => [id, label]));
  return links
    .filter(({ target, relation }) => !OWNING.includes(relation) && isNamed(labels.get(target) ?? '', symbol))
    .flatMap((link) =>
      hitAt(cwd, link, `${labels.get(link.source) ?? link.source} ${link.relation} ${symbol}`),
    );
}
