import { z } from 'zod';

export const MISSED_STATES = ['pending', 'recovered', 'arrived', 'lost'] as const;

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
