import type { Database, Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';
import { storableText } from '../../../platform/text/safe-text.js';
import type { Backfill } from '../rules/contract.js';

export interface NewTask {
  subject: string;
  kind: 'app' | 'installation' | 'repository';
  installationId: string | null;
}

export interface Position {
  /** Set by a repository's first step. */
  repository?: { id: string; fullName: string };
  stage?: number;
  /** The stage's own. */
  cursor?: object;
}

export interface Task extends NewTask {
  backfillId: string;
  position: Position;
  revision: number;
  progress: number;
  failuresInARow: number;
}

const TASK = `backfill_id AS "backfillId", subject, kind, installation_id AS "installationId",
  position, revision, progress, failures_in_a_row AS "failuresInARow"`;
const MAX_PROBLEMS_PER_TASK = 20;

export async function addTasks(sql: Sql, backfillId: string, tasks: NewTask[]): Promise<void> {
  await sql.query(
    `INSERT INTO backfill_tasks AS known (backfill_id, subject, kind, installation_id)
     SELECT DISTINCT ON (lower(subject)) $1::uuid, lower(subject), kind, "installationId"
     FROM jsonb_to_recordset($2) AS t (subject text, kind text, "installationId" bigint)
     ORDER BY lower(subject), "installationId"
     ON CONFLICT (backfill_id, subject) DO UPDATE
     SET installation_id = coalesce(excluded.installation_id, known.installation_id)`,
    [backfillId, JSON.stringify(tasks)],
  );
}

/** Writes a backfill's first tasks in place of the last backfill's, unless it has some. */
export function planTasks(
  db: Database,
  { id, repository }: Backfill,
  listed: string[],
  isApp: boolean,
): Promise<void> {
  return db.transaction(async (sql) => {
    const planned = await sql.query('SELECT FROM backfill_tasks WHERE backfill_id = $1 LIMIT 1', [
      id,
    ]);
    if (planned.length > 0) return;
    await sql.query('DELETE FROM backfill_tasks WHERE backfill_id <> $1', [id]);
    const tasks = await sql.query<NewTask>(
      `SELECT coalesce(r.full_name, n.name) AS subject, 'repository' AS kind, NULL::bigint AS "installationId"
       FROM unnest($1::text[]) AS n (name) LEFT JOIN watched_repositories w USING (name)
       LEFT JOIN github_repositories r ON r.id = w.repository_id
       UNION ALL
       SELECT full_name, 'repository', NULL FROM github_repositories r
       WHERE $2 AND NOT deleted
         AND NOT EXISTS (SELECT FROM github_installations i WHERE i.id = r.installation_id AND i.deleted)`,
      [repository === null ? listed : [repository], repository === null],
    );
    if (isApp && repository === null)
      tasks.push({ subject: 'app', kind: 'app', installationId: null });
    await addTasks(sql, id, tasks);
  });
}

/** Lists come before repositories, since they say which installation each is in. */
export function findDueTasks(sql: Sql, backfillId: string, limit: number): Promise<Task[]> {
  return sql.query(
    `WITH due AS (SELECT * FROM backfill_tasks WHERE backfill_id = $1 AND progress < 1 AND not_before <= now())
     SELECT ${TASK} FROM due WHERE kind = (SELECT min(kind) FROM due) ORDER BY progress DESC, subject LIMIT $2`,
    [backfillId, limit],
  );
}

/** The shortest wait of any task that is not done. Undefined if all are. */
export async function findNextWait(sql: Sql, backfillId: string) {
  const [next] = await sql.query<{ waitMs: number; reason: string | null }>(
    `SELECT ceil(extract(epoch FROM greatest(not_before, now()) - now()) * 1000)::int AS "waitMs",
       subject || ': ' || waits_because AS reason
     FROM backfill_tasks WHERE backfill_id = $1 AND progress < 1 ORDER BY not_before LIMIT 1`,
    [backfillId],
  );
  return next;
}

export interface TaskChange extends Partial<
  Pick<Task, 'position' | 'progress' | 'failuresInARow'>
> {
  problem?: string;
  wait?: { ms: number; because: string };
}

/** Undefined if another attempt has moved the task on. */
export async function saveTask(
  sql: Sql,
  task: Task,
  change: TaskChange,
): Promise<Task | undefined> {
  const {
    position = task.position,
    progress = task.progress,
    failuresInARow = 0,
    problem,
    wait,
  } = change;
  const [saved] = await sql.query<Task>(
    `UPDATE backfill_tasks SET revision = revision + 1, position = $4, progress = $5, failures_in_a_row = $6,
       problems = (array_remove(problems || $7::text, NULL))[:${MAX_PROBLEMS_PER_TASK}],
       not_before = ${fromNow('$8')}, waits_because = $9
     WHERE backfill_id = $1 AND subject = $2 AND revision = $3 RETURNING ${TASK}`,
    [
      task.backfillId,
      task.subject,
      task.revision,
      position,
      progress,
      failuresInARow,
      problem && storableText(problem),
      wait?.ms ?? 0,
      wait && storableText(wait.because),
    ],
  );
  return saved;
}
