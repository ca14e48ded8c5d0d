import {
  LATENESS,
  type DeliveryItem,
  type ForwardItem,
  type TimelineEntry,
} from '../../../contracts/deliveries.js';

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
