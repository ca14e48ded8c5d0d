import { claimFields } from '../contracts/bots.js';
import type { CallRecord, LogEntry } from '../contracts/calls.js';
import { requestKey } from '../contracts/differences.js';
import { READS, type ReadName } from '../contracts/reads.js';
import { STATES, type SubjectKindName } from '../contracts/subjects.js';
import { valueWithoutTokens } from '../platform/text/tokens.js';
import { revive } from './answers.js';
import type { StepOutcome } from './bot-context.js';
import { ApiError } from './request.js';

// Gives a handler what a call's record holds, for a replay and for `testHandler`.

type ReadEntry = Extract<LogEntry, { type: 'read' }>;

/** Each answer in its turn, and then the last one again. */
function inTurn<Entry>(entries: Entry[], keyOf: (entry: Entry) => string) {
  const queues = new Map<string, Entry[]>();
  for (const entry of entries)
    queues.set(keyOf(entry), [...(queues.get(keyOf(entry)) ?? []), entry]);
  return (key: string) => {
    const queue = queues.get(key) ?? [];
    return queue.length > 1 ? queue.shift() : queue[0];
  };
}

const readKey = (name: string, input: object) =>
  JSON.stringify([name, Object.entries(input).sort()]);

/** Each gives undefined for what was not recorded. */
export function openLog(kind: SubjectKindName, log: LogEntry[]) {
  const whole = log.filter(({ isPartial }) => !isPartial);
  const nextRead = inTurn(
    whole.filter((entry) => entry.type === 'read'),
    ({ name, input }) => readKey(name, input),
  );
  const nextRequest = inTurn(
    whole.filter((entry) => entry.type === 'request'),
    requestKey,
  );

  function settle({ name, value, error }: ReadEntry): Promise<unknown> {
    if (error) return Promise.reject(new ApiError(error.status ?? 500, error.message));
    return Promise.resolve(
      revive(
        name === 'refresh' ? STATES[kind] : READS[name as ReadName].output,
        structuredClone(value),
      ),
    );
  }

  return {
    read(name: ReadName | 'refresh', input: object) {
      const entry = nextRead(
        readKey(name, name === 'refresh' ? input : READS[name].input.parse(input)),
      );
      return entry && settle(entry);
    },
    request: (request: Parameters<typeof requestKey>[0]) =>
      nextRequest(requestKey(valueWithoutTokens(request))),
  };
}

/** The steps that had run before the call. */
export function earlierSteps({
  steps = {},
  emptySteps = [],
  stepErrors = {},
}: Partial<CallRecord>): Map<string, StepOutcome> {
  return new Map<string, StepOutcome>([
    ...Object.entries(steps).map(([key, result]) => [key, { result }] as const),
    ...emptySteps.map((key) => [key, {}] as const),
    ...Object.entries(stepErrors).map(([key, error]) => [key, { error }] as const),
  ]);
}

/** With a Date for each time. */
export function reviveRecord(record: CallRecord): object {
  const shape: Record<string, unknown> = { ...claimFields.shape, ...STATES[record.kind].shape };
  return Object.fromEntries(
    Object.entries(record).map(([name, value]) => [name, revive(shape[name], value)]),
  );
}
