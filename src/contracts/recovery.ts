import { z } from 'zod';
import { oneOf, word } from '../platform/http/parameters.js';
import { commonFilters } from './fields.js';

const MISSED_STATES = ['pending', 'recovered', 'arrived', 'lost'] as const;

export const missedDeliveryItem = z.object({
  id: z.string().describe('The delivery GUID'),
  source: z.string().describe('Whose log has it: `app`, `acme/api:7` or `acme:8`'),
  logId: z.string().describe("The attempt's id in that log"),
  event: z.string(),
  action: z.string().nullable(),
  repositoryId: z.string().nullable(),
  repository: z.string().nullable().describe('The current `owner/name`'),
  statusCode: z.int().nullable().describe('The answer that GitHub logged'),
  state: z.enum(MISSED_STATES),
  reason: z.string().nullable().describe('Why it is lost, or why the last attempt failed'),
  attempts: z.int(),
  redeliveries: z.int().describe('How many of the attempts asked GitHub to redeliver'),
  deliveredAt: z.date(),
  foundAt: z.date(),
  nextAttemptAt: z.date().nullable(),
  finishedAt: z.date().nullable(),
});

export type MissedDeliveryItem = z.infer<typeof missedDeliveryItem>;

const gap = z.object({
  id: z.string().describe('The delivery GUID'),
  source: z.string().describe('Whose log has it: `app`, `acme/api:7` or `acme:8`'),
  event: z.string(),
  action: z.string().nullable(),
  statusCode: z.int().nullable().describe('The answer that GitHub logged for its last attempt'),
  deliveredAt: z.date(),
  expiresAt: z.date().describe("When it leaves GitHub's log, and is past recovery"),
  reason: z.string().nullable().describe('Why recovery has failed, if it was tried'),
});

export const auditReport = z.object({
  status: z
    .enum(['complete', 'gap', 'unknown'])
    .describe('`unknown`: no gap in what could be read, but not all could'),
  summary: z.string(),
  since: z.date().describe("As asked, but no earlier than the start of GitHub's log"),
  logged: z.int().describe('GUIDs, not attempts. It is `held` plus the gaps'),
  held: z.int(),
  recovered: z.int().describe('Those of `held` that were missing when this audit began to recover'),
  earlier: z.int().describe('Not held and not in `logged`, since they are from before Hookwarden'),
  gaps: z.array(gap).describe('The first to expire comes first'),
  sources: z.array(z.string()),
  problems: z.array(z.string()).describe('What could not be read, and the fix'),
});

export type AuditReport = z.infer<typeof auditReport>;

export interface AuditOptions {
  /** By default, the whole of GitHub's log. */
  since?: Date;
  recover?: boolean;
  /** Takes deliveries from before Hookwarden was installed for gaps too. */
  includeEarlier?: boolean;
  /** How long a recovery may go on with nothing arriving, such as `5m`. The default is `1m`. */
  wait?: string;
}

export const missedDeliveryFilter = z.object({
  ...commonFilters('deliveredAt'),
  state: oneOf(MISSED_STATES),
  source: word,
  event: word,
});
