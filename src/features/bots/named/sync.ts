import { IN_SCOPE } from '../../../core/bot-queue/store.js';
import {
  fetchPullRequest,
  HAS_GAP,
  storePullRequest,
  type SyncedRow,
} from '../../../core/repairs/pull-request-sync.js';
import { createReconciler, type RepositoryRef } from '../../../core/repairs/reconciler.js';
import { object, text } from '../../../core/state/snapshots/fields.js';
import { CHECK_RUN_STANDS, OF_HEAD, STATUS_STANDS } from '../../../core/state/tables/checks.js';
import { DAY } from '../../../platform/duration.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type PageRequest } from '../../../platform/postgres/page.js';
import { ago, fromNow } from '../../../platform/postgres/time.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import type { BotSyncSettings } from '../settings.js';
import { alignQueue } from './bots.js';
import { readBots, setAppLogin } from './store/bots.js';

/** A check that has been silent for longer is left to the bot's own `refresh()`. */
const MAX_SILENCE_MS = 7 * DAY;

type Candidate = SyncedRow & RepositoryRef & { idleMs: number };

/** The open pull requests of any bot that have a gap, or an unfinished check that has gone silent. */
function selectCandidates(sql: Sql, quietMs: number, page: PageRequest) {
  const silent = (
    table: string,
    unfinished: string,
  ) => `SELECT p.id FROM ${table} c, github_pull_requests p
    WHERE c.updated_at BETWEEN ${ago(String(MAX_SILENCE_MS))} AND ${ago('?')} AND p.state = 'open' AND ${OF_HEAD} AND ${unfinished}`;
  const isSilent = `p.id IN (${silent('github_check_runs', `c.status <> 'completed' AND ${CHECK_RUN_STANDS}`)}
    UNION ALL ${silent('github_commit_statuses', `c.state = 'pending' AND ${STATUS_STANDS}`)})`;
  return selectPage<Candidate>(
    sql,
    {
      select: `p.id, p.repository_id AS "repositoryId", p.number, p.version, p.repository,
        r.installation_id AS "installationId",
        1000 * date_part('epoch', now() - coalesce(p.github_updated_at, now())) AS "idleMs"`,
      from: 'github_pull_requests p LEFT JOIN github_repositories r ON r.id = p.repository_id',
      where: [
        [
          `p.state = 'open' AND coalesce(p.next_sync_at <= now(), true) AND (${HAS_GAP} OR ${isSilent})
           AND EXISTS (SELECT FROM bots b WHERE ${IN_SCOPE})`,
          quietMs,
        ],
      ],
      orderBy: ['p.id'],
      direction: 'DESC',
    },
    page,
  );
}

/** For a pull request that came by no event, or whose repository was renamed into or out of a scope. */
export async function alignQueues(
  { db, github }: Services,
  step: StepContext,
  appLogin: { known?: string },
) {
  const bots = await readBots(db);
  let enqueued = 0;
  for (const { name } of bots) enqueued += await alignQueue(db, name);
  // A review comment does not name its App, so ours are known by their author.
  if (
    github?.kind === 'app' &&
    bots.some(({ permissions }) => permissions.pull_requests === 'write')
  ) {
    const { apps } = github.as({ kind: 'app' }, { priority: 'repair', signal: step.signal }).rest;
    appLogin.known ??= `${String(text(object((await apps.getAuthenticated()).data).slug))}[bot]`;
    await setAppLogin(db, appLogin.known);
  }
  return { bots: bots.length, enqueued };
}

export function syncPullRequests(
  step: StepContext,
  { db, github }: Services,
  settings: BotSyncSettings,
) {
  const { quietFor, lookUpBackoff } = settings;
  const reconciler = createReconciler(step, github, settings);
  return reconciler.forEachRow(
    (page) => selectCandidates(db, quietFor, page),
    async (row) => {
      const answer = await reconciler.request(row, ({ rest }, at) =>
        fetchPullRequest(rest, at, row),
      );
      reconciler.increment(answer.kind);
      if (answer.kind === 'deferred') return;
      if (answer.kind === 'failed')
        step.log.warn(
          { pull_request_id: row.id, reason: answer.reason },
          'a pull request could not be looked up',
        );
      else if (await storePullRequest(db, row, answer.value)) reconciler.increment('corrected');
      // A wait as long as the pull request has been quiet doubles by itself.
      const waitMs = Math.min(
        Math.max(answer.kind === 'failed' ? 0 : row.idleMs, lookUpBackoff.initial),
        lookUpBackoff.max,
      );
      await db.query(
        `UPDATE github_pull_requests SET next_sync_at = ${fromNow('$2')} WHERE id = $1`,
        [row.id, waitMs],
      );
    },
  );
}
