import { z } from 'zod';
import { oneOf, word } from '../platform/http/parameters.js';
import { commonFilters, field } from './fields.js';

export const DELIVERY_STATES = ['pending', 'applied', 'held', 'dead'] as const;
export const DELIVERY_SOURCES = ['webhook', 'relay', 'recovered', 'repair'] as const;
export const BODY_ENCODINGS = ['json', 'form'] as const;

const { text, time } = field;

export const deliveryItem = z.object({
  id: z.string().describe('The delivery GUID'),
  event: z.string(),
  action: text,
  repositoryId: text,
  repository: text.describe('`owner/name`, as the payload has it'),
  state: z.enum(DELIVERY_STATES),
  reason: text.describe('Why the delivery is held or dead'),
  source: z.enum(DELIVERY_SOURCES),
  encoding: z.enum(BODY_ENCODINGS),
  headers: z.record(z.string(), z.string()),
  bytes: z.int(),
  receivedAt: z.date(),
  postponedUntil: time,
  appliedAt: time,
});

export type DeliveryItem = z.infer<typeof deliveryItem>;

export const FORWARD_STATES = ['pending', 'delivered', 'set_aside'] as const;

/** Each reason for `X-Hookwarden-Late`, as it follows "It is marked late, since". */
export const LATENESS = {
  stale: 'GitHub had sent a newer snapshot of its subject before it',
  recovered: 'it was recovered',
  replayed: 'it was replayed',
  overtaken: 'a later delivery about its subject was posted before it was applied',
  passed: 'later deliveries about its subject passed it while it failed',
};
export type Lateness = keyof typeof LATENESS;

const forwardAttempt = z.object({
  at: z.date(),
  durationMs: z.int(),
  status: z.int().nullable().describe('Null if no answer came'),
  result: z.string(),
  answer: z.string().describe("The first 1 kB of the answer's body"),
});

const forwardItem = z.object({
  destination: z.string(),
  state: z.enum(FORWARD_STATES),
  attempts: z.int(),
  owedAt: z.date(),
  lastAttemptAt: z.date().nullable(),
  lastResult: z.string().nullable(),
  nextAttemptAt: z.date().nullable(),
  finishedAt: z.date().nullable(),
  late: z
    .enum(Object.keys(LATENESS) as Lateness[])
    .nullable()
    .describe('Why it carries X-Hookwarden-Late'),
  lastAttempts: z.array(forwardAttempt).describe('Up to 10, oldest first'),
});

const timelineEntry = z.object({
  at: z.date(),
  kind: z.enum([
    'missed',
    'received',
    'recovered',
    'repeated',
    'held',
    'released',
    'replayed',
    'applied',
    'dead',
    'forward',
  ]),
  text: z.string(),
});

export const deliveryDetail = deliveryItem.extend({
  timeline: z.array(timelineEntry),
  forwards: z.array(forwardItem),
});

export const replayResult = z.object({
  items: z.array(deliveryItem).describe('Those replayed, or that would be; as they were before'),
  nextCursor: z.string().nullable(),
});

export type ForwardItem = z.infer<typeof forwardItem>;
export type TimelineEntry = z.infer<typeof timelineEntry>;
export type DeliveryDetail = z.infer<typeof deliveryDetail>;

export interface ReplayOptions {
  dryRun?: boolean;
  /** Only forwards again, to this destination, and applies nothing. */
  destination?: string;
}

export const deliveryFilter = z.object({
  ...commonFilters('receivedAt'),
  event: word.describe('Such as `pull_request`, or with its action, `pull_request.opened`'),
  action: word,
  state: oneOf(DELIVERY_STATES),
  source: oneOf(DELIVERY_SOURCES),
  forward: oneOf(FORWARD_STATES).describe('With a forward in this state'),
  destination: word.describe('With a forward to this destination'),
});
export type DeliveryFilter = z.output<typeof deliveryFilter>;
