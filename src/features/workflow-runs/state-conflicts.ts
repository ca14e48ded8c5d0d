import { announceChanges } from '../../core/apply/hook.js';
import { hooksOf } from '../../core/feature.js';
import type { SyncedRow } from '../../core/repairs/fetch-pull-request.js';
import { storePullRequestRow } from '../../core/repairs/pull-request-sync.js';
import {
  createReconciler,
  type ReconcileSettings,
  type RepositoryRef,
} from '../../core/repairs/reconciler.js';
import type { StateConflict } from '../../core/state/snapshots/event.js';
import type { Fields } from '../../core/state/snapshots/fields.js';
import { issueSnapshot } from '../../core/state/snapshots/issue.js';
import { pullRequestSnapshot } from '../../core/state/snapshots/pull-request.js';
import { answered } from '../../core/state/snapshots/times.js';
import { recordIssueAnswers } from '../../core/state/tables/issues.js';
import { exponentialBackoffMs } from '../../platform/backoff.js';
import type { PageRequest } from '../../platform/paging.js';
import type { Sql } from '../../platform/postgres/database.js';
import { selectPage } from '../../platform/postgres/page.js';
import { fromNow } from '../../platform/postgres/time.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';

/** After these, the event's state stands. */
const MAX_LOOK_UPS = 10;

type Conflict = StateConflict &
  Omit<SyncedRow, 'baseRef'> &
  RepositoryRef & { checkCount: number; dueAt: string; updatedAt: Date | null };

function selectDue(sql: Sql, page: PageRequest) {
  const of = (kind: string, table: string) =>
    `SELECT repository_id, number, version, github_updated_at FROM ${table} WHERE c.kind = '${kind}' AND id = c.id`;
  return selectPage<Conflict>(
    sql,
    {
      select: `c.kind, c.id, c.check_count AS "checkCount", c.next_check_at::text AS "dueAt", now() AS "askedAt",
        s.repository_id AS "repositoryId", s.number, s.version, s.github_updated_at AS "updatedAt",
        r.full_name AS repository, r.installation_id AS "installationId"`,
      from: `github_state_conflicts c
        LEFT JOIN LATERAL (${of('pull_request', 'github_pull_requests')} UNION ALL ${of('issue', 'github_issues')}) s ON true
        LEFT JOIN github_repositories r ON r.id = s.repository_id`,
      where: [['c.next_check_at <= now() AND ?', true]],
      orderBy: ['c.id', 'c.kind'],
      direction: 'ASC',
    },
    page,
  );
}

/** Asks GitHub about each pull request and issue that had an event whose action and state disagree. */
export function settleConflicts(
  step: StepContext,
  { db, github, config }: Services,
  settings: ReconcileSettings & { lookUpBackoff: { initial: number; max: number } },
) {
  const reconciler = createReconciler(step, github, settings);

  /** Whether the row changed. Undefined if the answer is older than the row, and settles nothing. */
  async function store(row: Conflict, body: Fields) {
    const snapshot = (row.kind === 'issue' ? issueSnapshot : pullRequestSnapshot)(
      body,
      row.repositoryId,
    );
    // A transferred issue answers under another id.
    if (snapshot.id !== row.id) return false;
    if ((snapshot.github_updated_at ?? '') < (row.updatedAt?.toISOString() ?? '')) return undefined;
    return db.transaction(async (sql) => {
      if ('removed' in snapshot) {
        const correctedIssues = await recordIssueAnswers(sql, [snapshot], row.askedAt);
        await announceChanges(sql, hooksOf(config), { correctedIssues });
        return correctedIssues.length > 0;
      }
      const changed = await storePullRequestRow(sql, row, snapshot);
      if (changed)
        await announceChanges(sql, hooksOf(config), { corrected: { pullRequestIds: [row.id] } });
      return changed;
    });
  }

  async function settle(row: Conflict) {
    const number = Number(row.number);
    const answer = await reconciler.request<Fields>(row, async ({ rest }, at) => {
      const { data } = await (row.kind === 'issue'
        ? rest.issues.get({ ...at, issue_number: number })
        : rest.pulls.get({ ...at, pull_number: number }));
      return answered(data);
    });
    reconciler.increment(answer.kind);
    const subject = `${row.kind.replace('_', ' ')} ${row.id}`;
    if (step.run.dryRun) {
      const verdict = answer.kind === 'answered' ? String(answer.value.state) : answer.kind;
      return recordVerdicts(db, step.run, [{ subject, verdict }]);
    }
    if (answer.kind === 'deferred') return;
    if (answer.kind === 'failed')
      step.log.warn({ subject, reason: answer.reason }, 'a state could not be looked up');
    const changed = answer.kind === 'answered' ? await store(row, answer.value) : undefined;
    if (changed) reconciler.increment('corrected');
    // An event that came meanwhile has made it due again.
    const unchanged = 'kind = $1 AND id = $2 AND next_check_at = $3';
    const key = [row.kind, row.id, row.dueAt];
    const checks = row.checkCount + 1;
    await (changed !== undefined || checks >= MAX_LOOK_UPS
      ? db.query(`DELETE FROM github_state_conflicts WHERE ${unchanged}`, key)
      : db.query(
          `UPDATE github_state_conflicts SET check_count = $4, next_check_at = ${fromNow('$5')} WHERE ${unchanged}`,
          [...key, checks, exponentialBackoffMs(settings.lookUpBackoff, checks)],
        ));
  }

  return reconciler.forEachRow((page) => selectDue(db, page), settle);
}
