/** The log of what `muster auto` decided about each request for permission. */

import fs from 'node:fs';
import * as z from 'zod';
import { makePrivateDir, parseJson, readIfExists } from '../base/files.ts';
import type { Paths } from './paths.ts';
import { timestamp } from './record.ts';

const auditSchema = z.object({
  version: z.literal(1),
  at: z.string(),
  agent: z.string(),
  repository: z.string(),
  /** The id of the request. */
  request: z.string(),
  summary: z.string(),
  /** `left` means that the user must answer. `failed` follows an `approved` or `denied` that couldn't be delivered. */
  decision: z.enum(['approved', 'denied', 'left', 'failed']),
  reason: z.string(),
});

export type AuditEntry = z.infer<typeof auditSchema>;

export function appendAudit(paths: Paths, fields: Omit<AuditEntry, 'version' | 'at'>): AuditEntry {
  const entry: AuditEntry = { version: 1, at: timestamp(), ...fields };
  makePrivateDir(paths.data);
  fs.appendFileSync(paths.audit, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
  return entry;
}

export function readAudit(paths: Paths): AuditEntry[] {
  return (readIfExists(paths.audit) ?? '').split('\n').flatMap((line) => parseJson(auditSchema, line) ?? []);
}
