import type { WorkflowHandle } from '@temporalio/client';
import {
  arrayFromPayloads,
  defaultPayloadConverter as converter,
  mapFromPayloads,
  type Payload,
} from '@temporalio/common';
import type { Temporal } from '../../platform/temporal/connection.js';
import { STATUS_MEMO_KEY } from '../loops/memo.js';
import type { History, HistoryEvent } from './successor.js';

type RawHistory = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type RawEvent = NonNullable<RawHistory['events']>[number];

const valuesOf = (input?: { payloads?: Payload[] | null } | null) =>
  arrayFromPayloads(converter, input?.payloads);
const fieldsOf = (memo?: { fields?: Record<string, Payload> | null } | null) =>
  mapFromPayloads(converter, memo?.fields) ?? {};

/** One execution's history, by default the latest under this id. It needs no worker. */
export async function readHistory(
  temporal: Temporal,
  workflowId: string,
  runId?: string,
): Promise<History> {
  return decodeHistory(
    await temporal.call(({ workflow }) => workflow.getHandle(workflowId, runId).fetchHistory()),
  );
}

export function decodeHistory({ events }: RawHistory): History {
  const raw = events ?? [];
  const started = raw[0]?.workflowExecutionStartedEventAttributes;
  const memos = raw.map((event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo);
  return {
    type: started?.workflowType?.name ?? '',
    input: valuesOf(started?.input)[0],
    memo: Object.fromEntries(
      [started?.memo, ...memos].flatMap((memo) => Object.entries(fieldsOf(memo))),
    ),
    continuedAs: raw.at(-1)?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId,
    events: raw.flatMap((event) => decodeEvent(event) ?? []),
  };
}

function decodeEvent(event: RawEvent): HistoryEvent | undefined {
  const signal = event.workflowExecutionSignaledEventAttributes;
  if (signal)
    return { kind: 'signal', name: signal.signalName ?? '', argument: valuesOf(signal.input)[0] };
  const activity = event.activityTaskScheduledEventAttributes;
  if (activity) {
    const name = activity.activityType?.name ?? '';
    return { kind: 'activity', name, args: valuesOf(activity.input) };
  }
  if (event.workflowExecutionCancelRequestedEventAttributes) return { kind: 'cancel' };
  const memo = fieldsOf(event.workflowPropertiesModifiedEventAttributes?.upsertedMemo)[
    STATUS_MEMO_KEY
  ];
  return memo === undefined ? undefined : { kind: 'memo', memo };
}
