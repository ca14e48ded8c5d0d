import pMap from 'p-map';
import { advanceLargeWakes, wakeBots } from '../../../core/bot-queue/wake.js';
import { fetchPullRequest, fetchPullRequestRow } from '../../../core/repairs/fetch-pull-request.js';
import { storePullRequest, storePullRequestRow } from '../../../core/repairs/pull-request-sync.js';
import { createReconciler, type Reconciler } from '../../../core/repairs/reconciler.js';
import { object, text } from '../../../core/state/snapshots/fields.js';
import { exponentialBackoffMs } from '../../../platform/backoff.js';
import { pause, withDeadline } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal } from '../../../platform/github/errors.js';
import type { Logger } from '../../../platform/log.js';
import { readLoop } from '../../../runtime/loops/client.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import { SYNC_TASK, WAKE_TASK, type BotSyncSettings } from '../settings.js';
import { alignQueue } from './bots.js';
import { readBots, setAppLogin } from './store/bots.js';
import {
  beginLookUp,
  endLookUp,
  postponeLookUp,
  selectCandidates,
  selectUrgent,
  type LookUp,
} from './store/sync.js';

const POLL_MS = SECOND;
const FIRST_RETRY_MS = 2 * SECOND;
const URGENT_AT_ONCE = 8;

/** For a pull request that came by no event, or whose repository has entered or left a scope. */
export async function alignQueues(
  { db, github, config }: Services,
  step: StepContext,
  appLogin: { known?: string },
) {
  const bots = await readBots(db, config.settings.bots);
  let enqueued = 0;
  for (const { name } of bots) enqueued += await alignQueue(db, name);
  // Most events do not name the App that caused them, so ours are known by their sender.
  if (
    github?.kind === 'app' &&
    bots.some(({ permissions }) => Object.values(permissions).includes('write'))
  ) {
    const { apps } = github.as({ kind: 'app' }, { priority: 'repair', signal: step.signal }).rest;
    appLogin.known ??= `${String(text(object((await apps.getAuthenticated()).data).slug))}[bot]`;
    await setAppLogin(db, appLogin.known);
  }
  return { bots: bots.length, enqueued };
}

interface Syncing {
  services: Services;
  settings: BotSyncSettings;
  reconciler: Reconciler;
  log: Logger;
}

/** Asks GitHub, and stores its answer. An error in what it gives is of a part that could not be read. */
async function ask({ services: { db }, reconciler }: Syncing, row: LookUp) {
  if (row.needsOnlyRow) {
    const answer = await reconciler.request(row, ({ rest }, at) =>
      fetchPullRequestRow(rest, at, row),
    );
    if (answer.kind !== 'answered') return answer;
    const hasChanged = await db.transaction(async (sql) => {
      const hasNews = await storePullRequestRow(sql, row, answer.value);
      if (hasNews) await wakeBots(sql, [{ ids: [row.id] }]);
      return hasNews;
    });
    return { kind: answer.kind, hasChanged };
  }
  const answer = await reconciler.request(row, ({ rest }, at) => fetchPullRequest(rest, at, row));
  if (answer.kind !== 'answered') return answer;
  const hasChanged = await storePullRequest(db, row, answer.value);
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
async function syncUrgent(services: Services, settings: BotSyncSettings, signal: AbortSignal) {
  const { db, github, log } = services;
  const rows = await selectUrgent(db, 10 * URGENT_AT_ONCE);
  if (rows.length === 0) return false;
  const readOwnLoop = async () =>
    readLoop(services.temporal(), { worker: 'bot-sync', repository: null });
  const loop = await withDeadline(readOwnLoop(), POLL_MS, 'Temporal').catch(() => undefined);
  if (loop?.paused || loop?.state === 'stopped') return false;
  const step = { signal, savedProgress: undefined, saveProgress: () => undefined };
  // A bot is waiting for these, so they do not queue behind the cycle's requests.
  const reconciler = createReconciler(step, github, settings, 'essential');
  await pMap(rows, ({ id }) => syncOne({ services, settings, reconciler, log }, id), {
    concurrency: URGENT_AT_ONCE,
  });
  return true;
}

/** What cannot wait for a cycle: the large wake-ups, and gaps that have just appeared. */
export async function keepSyncing(
  services: Services,
  settings: BotSyncSettings,
  signal: AbortSignal,
) {
  async function repeat(task: typeof SYNC_TASK, work: () => Promise<boolean>) {
    const counter = services.failures.counter(task);
    while (!signal.aborted) if (!(await counter.watch(work()))) await pause(POLL_MS, signal);
  }
  await Promise.all([
    repeat(WAKE_TASK, () => advanceLargeWakes(services.db)),
    services.github &&
      settings.enabled &&
      repeat(SYNC_TASK, () => syncUrgent(services, settings, signal)),
  ]);
}
