import type { Sql } from '../../../platform/postgres/database.js';
import type { Activity } from '../snapshots/thread.js';

// The table `github_threads`.

/** GitHub may move a subject's time a moment after that of the event which caused it. */
const SLACK = `interval '2 s'`;

/**
 * Call it while the subjects' rows are as they were: a change in one that no event explains, such as
 * from before our history, may have been a person's.
 */
export async function noteActivities(
  sql: Sql,
  activities: Activity[],
  botLogins: string[] = [],
): Promise<void> {
  if (activities.length === 0) return;
  const bots = new Set(botLogins.map((name) => name.toLowerCase()));
  const rows = activities.map(({ person, ...rest }) => ({
    ...rest,
    isHuman: person !== null && !bots.has(person.toLowerCase()),
  }));
  const changedAt = (table: string) =>
    `(SELECT max(github_updated_at) FROM ${table} WHERE number = g.number AND repository_id = g."repositoryId")`;
  // A thread's first row keeps that change in `first_at`. For any other, it travels there to the UPDATE.
  await sql.query(
    `INSERT INTO github_threads AS t (repository_id, number, comments_complete_at, saw_opening, first_at, event_at, human_at)
     SELECT "repositoryId", number, opened_at, opened_at IS NOT NULL,
       coalesce(${changedAt('github_pull_requests')}, ${changedAt('github_issues')}, first_at), event_at, human_at
     FROM (SELECT "repositoryId", number, max("openedAt") AS opened_at, min(at) AS first_at, max(at) AS event_at,
         max(at) FILTER (WHERE "isHuman") AS human_at
       FROM json_to_recordset($1) AS given ("repositoryId" bigint, number int, at timestamptz, "isHuman" boolean, "openedAt" timestamptz)
       WHERE "repositoryId" IS NOT NULL AND number IS NOT NULL GROUP BY 1, 2) g
     ORDER BY 1, 2
     ON CONFLICT (repository_id, number) DO UPDATE SET
       comments_complete_at = greatest(t.comments_complete_at, excluded.comments_complete_at),
       saw_opening = t.saw_opening OR excluded.saw_opening, first_at = coalesce(t.first_at, excluded.first_at),
       event_at = greatest(t.event_at, excluded.event_at),
       human_at = greatest(t.human_at, excluded.human_at,
         CASE WHEN excluded.first_at > t.event_at + ${SLACK} AND excluded.first_at < excluded.event_at THEN excluded.first_at END)`,
    [JSON.stringify(rows)],
  );
}

/** For the row `s` of an issue or a pull request. In doubt it is later than the truth, and never earlier. */
export const lastHumanActivityAt = (s: string) => `coalesce((
  SELECT greatest(${s}.github_created_at, t.human_at, CASE WHEN NOT t.saw_opening THEN t.first_at END,
    CASE WHEN ${s}.github_updated_at > t.event_at + ${SLACK} THEN ${s}.github_updated_at END,
    (SELECT least(max(at), ${s}.github_updated_at) FROM (
       SELECT max(delivered_at) AS at FROM github_missed_deliveries m WHERE m.repository_id = t.repository_id AND m.state = 'lost'
       UNION ALL SELECT unwatched_until FROM github_repositories r WHERE r.id = t.repository_id) unseen HAVING max(at) IS NOT NULL))
  FROM github_threads t WHERE t.repository_id = ${s}.repository_id AND t.number = ${s}.number AND t.event_at IS NOT NULL),
  ${s}.github_updated_at, ${s}.updated_at)`;
