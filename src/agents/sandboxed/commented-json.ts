import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import { readUsersFile } from './plan.ts';

/** Turns the JSON that Gemini CLI and opencode accept, with its comments and trailing commas, into plain JSON. */
export const toPlainJson = (text: string) =>
  text
    .replace(/^\uFEFF/, '')
    .replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, '$1')
    .replace(/("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])/g, '$1');

/** Returns a file of settings without the key that lists its MCP servers, which tend to hold other services' keys. */
export function settingsWithout(serversKey: string, file: string): string | undefined {
  const text = toPlainJson(readUsersFile(file) ?? '');
  if (text.trim() === '') return undefined;
  const settings = parseJson(z.looseObject({}), text);
  if (settings) return JSON.stringify({ ...settings, [serversKey]: undefined });
  throw new MusterError('usage', `${file} is not a JSON object, so it can't be copied into the sandbox.`, {
    hint: 'correct that file',
  });
}
