import { z } from 'zod';

export const DESTINATION_STATES = [
  'ok',
  'paused',
  'throttled',
  'rejecting',
  'down',
  'stalled',
] as const;

export const destinationItem = z.object({
  name: z.string(),
  url: z.string().describe('With its query masked'),
  state: z
    .enum(DESTINATION_STATES)
    .describe('`rejecting`, `down` and `stalled` make health degraded'),
  detail: z.string().nullable().describe('Why it is not `ok`, with the likely cause'),
  paused: z.boolean().describe('By an operator'),
  throttledUntil: z.date().nullable().describe('The end of a pause that it asked for'),
  backlog: z.int().describe('Pending forwards'),
  oldestForwardAt: z.date().nullable().describe('When the oldest pending forward was enqueued'),
  setAside: z.int(),
  lastAttemptAt: z.date().nullable(),
  lastSuccessAt: z.date().nullable(),
  lastStatus: z.int().nullable(),
  lastResult: z.string().nullable(),
  latencyMs: z.number().nullable().describe('A moving average over the posts that it answered'),
  accepted: z.int().describe('All posts that it has accepted'),
  failed: z.int().describe('All posts that have failed'),
});

export const destinationTest = z.object({
  ok: z.boolean(),
  status: z.int().nullable().describe('Null if no answer came'),
  result: z.string(),
  likelyCause: z.string().nullable(),
  durationMs: z.int(),
  answer: z.string().describe("The first 1 kB of the answer's body"),
});

export type DestinationItem = z.infer<typeof destinationItem>;
export type DestinationTest = z.infer<typeof destinationTest>;

/** What each action does, as help and as the API's summary. */
export const DESTINATION_ACTIONS = {
  pause: 'post nothing more to a destination; its forwards wait',
  resume: "end a destination's pause",
  retry: 'make every forward that is pending or set aside due now',
  rebind: 'make each name in its `repositories` mean the repository that has that name now',
};
export type DestinationAction = keyof typeof DESTINATION_ACTIONS;
