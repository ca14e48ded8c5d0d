import pMap from 'p-map';
import { announceChanges } from '../../../../core/apply/hook.js';
import { hooksOf } from '../../../../core/feature.js';
import {
  fetchPullRequest,
  fetchPullRequestRow,
} from '../../../../core/repairs/fetch-pull-request.js';
import {
  storePullRequest,
  storePullRequestRow,
} from '../../../../core/repairs/pull-request-sync.js';
import { createReconciler, type Reconciler } from '../../../../core/repairs/reconciler.js';
import { exponentialBackoffMs } from '../../../../platform/backoff.js';
import { withDeadline } from '../../../../platform/deadline.js';
import { SECOND } from '../../../../platform/duration.js';
import { describeError } from '../../../../platform/errors.js';
import { isRefusal } from '../../../../platform/github/errors.js';
import type { Logger } from '../../../../platform/log.js';
import { readLoop } from '../../../../runtime/loops/client.js';
import type { Services } from '../../../../runtime/services.js';
import type { StepContext } from '../../../../runtime/step.js';
import type { BotSyncSettings } from '../../settings.js';
import {
  beginLookUp,
  endLookUp,
  postponeLookUp,
  selectCandidates,
  selectUrgent,
  type LookUp,
} from './store/sync.js';

const FIRST_RETRY_MS = 2 * SECOND;
const URGENT_AT_ONCE = 8;

interface Syncing {
  services: Services;
  settings: BotSyncSettings;
  reconciler: Reconciler;
  log: Logger;
}

/** Asks GitHub, and stores its answer. An error in what it gives is of a part that could not be read. */
async function ask({ services: { db, config }, reconciler }: Syncing, row: LookUp) {
  if (row.needsOnlyRow) {
    const answer = await reconciler.request(row, ({ rest }, at) =>
      fetchPullRequestRow(rest, at, row),
    );
    if (answer.kind !== 'answered') return answer;
    const hasChanged = await db.transaction(async (sql) => {
      const outcome = await storePullRequestRow(sql, row, answer.value);
      const corrected = { pullRequestIds: [row.id], isSame: outcome === 'settled' };
      if (outcome) await announceChanges(sql, hooksOf(config), { corrected });
      return outcome !== undefined;
    });
    return { kind: answer.kind, hasChanged };
  }
  const answer = await reconciler.request(row, ({ rest }, at) => fetchPullRequest(rest, at, row));
  if (answer.kind !== 'answered') return answer;
  const hasChanged = await storePullRequest(db, hooksOf(config), row, answer.value);
  const { roleError: error } = answer.value;
  if (error === undefined) return { kind: answer.kind, hasChanged };
  return {
    kind: 'failed',
    reason: describeError(error),
    status: isRefusal(error) ? error.status : undefined,
  } as const;
}

async function syncOne(syncing: Syncing, id: string): Promise<void> {
  const { services, settings, reconciler, log } = syncing;
  const { db } = services;
  const newForMs = services.config.settings.bots.newRepositoryFor;
  const row = await beginLookUp(db, id, newForMs);
  if (!row) return;
  const outcome = await ask(syncing, row);
  reconciler.increment(outcome.kind);
  const { initial, max } = settings.lookUpBackoff;
  const retryMs = exponentialBackoffMs(
    { initial: Math.min(FIRST_RETRY_MS, initial), max },
    row.attempts,
  );
  if (outcome.kind === 'deferred') return postponeLookUp(db, row, outcome.waitMs);
  if (outcome.kind === 'answered') {
    if (outcome.hasChanged) reconciler.increment('corrected');
    // It waits as long as the pull request has been quiet, so each wait is twice the last.
    const quietMs = Math.min(Math.max(row.idleMs, initial), max);
    return endLookUp(db, row, { retryMs, quietMs, newForMs });
  }
  log.warn(
    { pull_request_id: id, reason: outcome.reason },
    'a pull request could not be looked up',
  );
  if (outcome.status === undefined) return postponeLookUp(db, row, retryMs);
  return postponeLookUp(
    db,
    row,
    exponentialBackoffMs({ initial, max }, row.attempts),
    outcome.reason,
  );
}

export function syncPullRequests(step: StepContext, services: Services, settings: BotSyncSettings) {
  const reconciler = createReconciler(step, services.github, settings);
  const times = {
    quietMs: settings.quietFor,
    newForMs: services.config.settings.bots.newRepositoryFor,
  };
  return reconciler.forEachRow(
    (page) => selectCandidates(services.db, times, page),
    ({ id }) => syncOne({ services, settings, reconciler, log: step.log }, id),
  );
}

/** Whether it asked about any. A loop that is paused or stopped asks nothing. */
export async function syncUrgent(
  services: Services,
  settings: BotSyncSettings,
  signal: AbortSignal,
) {
  const { db, github, log } = services;
  const rows = await selectUrgent(db, 10 * URGENT_AT_ONCE);
  if (rows.length === 0) return false;
  const readOwnLoop = async () =>
    readLoop(services.temporal(), { worker: 'bot-sync', repository: null });
  const loop = await withDeadline(readOwnLoop(), SECOND, 'Temporal').catch(() => undefined);
  if (loop?.paused || loop?.state === 'stopped') return false;
  const step = { signal, savedProgress: undefined, saveProgress: () => undefined };
  // A bot is waiting for these, so they do not queue behind the cycle's requests.
  const reconciler = createReconciler(step, github, settings, 'essential');
  await pMap(rows, ({ id }) => syncOne({ services, settings, reconciler, log }, id), {
    concurrency: URGENT_AT_ONCE,
  });
  return true;
}
