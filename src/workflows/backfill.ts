import {
  ApplicationFailure,
  continueAsNew,
  defineQuery,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  sleep,
  upsertMemo,
  uuid4,
} from '@temporalio/workflow';
import type { BackfillActivities } from '../activities/backfill.js';
import {
  BACKFILL,
  type AdvanceResult,
  type Backfill,
  type BackfillStatus,
} from '../features/backfill/rules/contract.js';
import { MINUTE, SECOND } from '../platform/duration.js';
import { isOutage } from '../platform/errors.js';
import { asMarkdownText } from '../platform/text/safe-text.js';
import { STATUS_QUERY } from '../runtime/loops/contract.js';
import { HEARTBEAT_TIMEOUT_MS } from '../runtime/runs/run.js';
import { failureOf } from './failure.js';
import { shouldContinueAsNew } from './history.js';

/** An activity's last request may wait a minute to be paced, and then for a token and an answer. */
const ADVANCE_LIMIT_MS = 3 * MINUTE;
const OUTAGE_WAIT_MS = 10 * SECOND;

// Temporal retries only what a crash or a deploy cut off.
const { advanceBackfill } = proxyActivities<BackfillActivities>({
  startToCloseTimeout: ADVANCE_LIMIT_MS + HEARTBEAT_TIMEOUT_MS,
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: SECOND / 2, backoffCoefficient: 1 },
});

/** Advances the tasks until none is left, and sleeps whenever all of them have to wait. */
export async function backfill(input?: Partial<Backfill> | null): Promise<void> {
  const own: Backfill = {
    id: input?.id ?? uuid4(),
    repository: input?.repository ?? null,
    dryRun: Boolean(input?.dryRun),
  };
  let status: BackfillStatus = { waitingUntil: null, detail: 'Starting.' };
  const setDetail = (detail: string, waitingUntil: string | null = null) => {
    status = { waitingUntil, detail };
    setCurrentDetails(asMarkdownText(detail));
  };
  setHandler(defineQuery<BackfillStatus>(STATUS_QUERY), () => status);
  upsertMemo({ [BACKFILL]: own });

  while (!shouldContinueAsNew()) {
    setDetail('Asking GitHub.');
    const result = await advanceBackfill(own, ADVANCE_LIMIT_MS).catch(waitOutOutage);
    if (result.done) return;
    if (result.waitMs === 0) continue;
    const until = new Date(Date.now() + result.waitMs).toISOString();
    setDetail(`Waiting until ${until}. ${result.reason ?? 'Nothing is due'}.`, until);
    await sleep(result.waitMs);
  }
  await continueAsNew<typeof backfill>(own);
}

function waitOutOutage(error: unknown): AdvanceResult {
  const { errorClass, message } = failureOf(error);
  if (!isOutage(errorClass)) throw ApplicationFailure.nonRetryable(message, errorClass);
  return { done: false, waitMs: OUTAGE_WAIT_MS, reason: message };
}
