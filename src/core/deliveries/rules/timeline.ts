import { z } from 'zod';
import { deliveryItem, type DeliveryItem } from '../../state/items.js';

export const FORWARD_STATES = ['pending', 'delivered', 'set_aside'] as const;

/** Each reason for `X-Hookwarden-Late`, as it follows "It is marked late, since". */
const LATENESS = {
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

export interface DeliveryHistory {
  delivery: DeliveryItem;
  heldFrom: string | null;
  releasedAt: Date | null;
  deadAt: Date | null;
  /** When GitHub sent it, if the check of its log found it missing. */
  missedAt: Date | null;
  notes: { kind: 'repeated' | 'replayed'; times: number; at: Date }[];
  forwards: ForwardItem[];
}

const ARRIVALS = {
  webhook: 'Received from GitHub',
  relay: 'Received through the relay',
  recovered: "Recovered from GitHub's log",
  repair: 'Made by a repair',
};

const times = (count: number) => (count === 1 ? 'once' : `${count} times`);

export function timelineOf({
  delivery,
  heldFrom,
  releasedAt,
  deadAt,
  missedAt,
  notes,
  forwards,
}: DeliveryHistory): TimelineEntry[] {
  const { receivedAt, appliedAt, source, state, reason } = delivery;
  const entry = (at: Date | null | false, kind: TimelineEntry['kind'], text: string) =>
    at ? [{ at, kind, text }] : [];
  const entries = [
    ...entry(missedAt, 'missed', 'GitHub sent it, and it did not reach us'),
    ...entry(receivedAt, source === 'recovered' ? 'recovered' : 'received', ARRIVALS[source]),
    ...entry(
      (heldFrom !== null || state === 'held') && receivedAt,
      'held',
      `Held, since it came from ${heldFrom ?? 'an unknown address'}`,
    ),
    // The row does not say by whom: the address check, a copy from a trusted address, or a replay.
    ...entry(heldFrom !== null && releasedAt, 'released', 'Released'),
    ...notes.flatMap(({ kind, at, times: count }) =>
      entry(
        at,
        kind,
        kind === 'repeated'
          ? `Came again ${times(count)}, which changed nothing`
          : `Replayed ${times(count)}`,
      ),
    ),
    ...entry(appliedAt, 'applied', 'Applied to the state tables'),
    ...entry(
      state === 'dead' && (deadAt ?? receivedAt),
      'dead',
      `Dead: ${reason ?? 'no reason was given'}`,
    ),
    ...forwards.flatMap((forward) => [
      ...forward.lastAttempts.flatMap((attempt) =>
        entry(attempt.at, 'forward', describeAttempt(forward.destination, attempt)),
      ),
      ...entry(
        forward.finishedAt ?? forward.lastAttemptAt ?? forward.owedAt,
        'forward',
        describeForward(forward) +
          (forward.late ? `. It is marked late, since ${LATENESS[forward.late]}` : ''),
      ),
    ]),
  ];
  // A forward's time may be from the start of the transaction that applies the delivery.
  const settledMs = (appliedAt ?? deadAt)?.getTime() ?? 0;
  const msOf = ({ at, kind }: TimelineEntry) =>
    Math.max(at.getTime(), kind === 'forward' ? settledMs : 0);
  return entries.sort((a, b) => msOf(a) - msOf(b));
}

function describeAttempt(
  destination: string,
  attempt: ForwardItem['lastAttempts'][number],
): string {
  const { result, durationMs, answer } = attempt;
  const said = answer.trim() === '' ? '' : `. Its answer: ${answer.trim()}`;
  return `Posted to ${destination}: after ${durationMs} ms it ${result}${said}`;
}

function describeForward({
  destination,
  state,
  attempts,
  lastResult,
  nextAttemptAt,
}: ForwardItem): string {
  const tried = `at attempt ${attempts}: it ${lastResult ?? 'has not answered yet'}`;
  if (state === 'delivered') return `Forwarded to ${destination} ${tried}`;
  if (state === 'set_aside') return `Set aside for ${destination} ${tried}`;
  if (attempts === 0) return `Queued for ${destination}`;
  return `Not yet forwarded to ${destination} ${tried}. The next attempt is at ${String(nextAttemptAt?.toISOString())}`;
}
