import type { Page, PageRequest } from '../../../platform/paging.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage } from '../../../platform/postgres/page.js';
import { storableJson, storableText } from '../../../platform/text/safe-text.js';
import type { Project, ScheduleSummary } from '../rules/project.js';

const COLUMNS = `id, name, directory, host, paused, file, problem, tasks, read_at AS "readAt",
  skipped_ticks AS "skippedTicks", created_at AS "createdAt", cron_since AS "cronSince",
  (SELECT selectors FROM scheduler_hosts h WHERE h.host = p.host AND lease_until > now()),
  (SELECT coalesce(json_agg(json_build_object('task', t.task, 'startedAt', last_started_at,
     'failure', failure, 'outcome', outcome, 'exitCode', exit_code)), '[]')
   FROM project_tasks t LEFT JOIN project_runs r ON r.id = last_run_id
   WHERE t.project_id = p.id) AS history`;

/** Undefined if the name is taken. */
export async function addProject(
  sql: Sql,
  { name, directory, host }: Pick<Project, 'name' | 'directory' | 'host'>,
) {
  const [row] = await sql.query<Project>(
    `INSERT INTO projects AS p (name, directory, host) VALUES ($1, $2, $3)
     ON CONFLICT DO NOTHING RETURNING ${COLUMNS}`,
    [name, directory, host],
  );
  return row;
}

export async function findProject(sql: Sql, by: 'id' | 'name', value: string) {
  const text = `SELECT ${COLUMNS} FROM projects p WHERE ${by} = $1`;
  return (await sql.query<Project>(text, [value]))[0];
}

export function listProjects(sql: Sql): Promise<Project[]> {
  return sql.query(`SELECT ${COLUMNS} FROM projects p ORDER BY name`);
}

export function pageProjects(sql: Sql, query: PageRequest): Promise<Page<Project>> {
  return selectPage(
    sql,
    { select: COLUMNS, from: 'projects p', where: [], orderBy: ['name'], direction: 'ASC' },
    query,
  );
}

export async function setPaused(sql: Sql, name: string, paused: boolean) {
  const text = `UPDATE projects p SET paused = $2 WHERE name = $1 RETURNING ${COLUMNS}`;
  return (await sql.query<Project>(text, [name, paused]))[0];
}

/** Its runs and jobs go with it. */
export async function removeProject(sql: Sql, id: string): Promise<void> {
  await sql.query('DELETE FROM projects WHERE id = $1', [id]);
}

/**
 * Returns `cronSince`. A new task appeared at some time since the last reading. If that was a tick ago, it
 * counts from then, or one that was added at 02:29:30 would miss 02:30.
 */
export async function saveScheduleSummary(
  sql: Sql,
  id: string,
  { file, problem, tasks }: ScheduleSummary,
): Promise<Project['cronSince']> {
  const [row] = await sql.query<Pick<Project, 'cronSince'>>(
    `UPDATE projects SET file = $2, problem = $3, tasks = $4, read_at = now(),
       cron_since = CASE WHEN $3::text IS NOT NULL THEN cron_since ELSE (
         SELECT coalesce(jsonb_object_agg(task, coalesce(cron_since -> task, to_jsonb(
           CASE WHEN coalesce(read_at, created_at) > now() - interval '90 s' THEN coalesce(read_at, created_at) ELSE now() END))), '{}')
         FROM unnest($5::text[]) AS task) END
     WHERE id = $1 RETURNING cron_since AS "cronSince"`,
    [
      id,
      file,
      problem && storableText(problem),
      storableJson(tasks),
      tasks.filter(({ rule }) => rule.kind === 'cron').map((task) => task.id),
    ],
  );
  return row?.cronSince ?? {};
}

/** A job that is marked as running counts as due: if a crash left it so, the run takes it back. */
export function listActiveProjects(
  sql: Sql,
): Promise<(Pick<Project, 'id' | 'name' | 'host'> & { hasDueJobs: boolean })[]> {
  return sql.query(
    `SELECT id, name, host, EXISTS (
       SELECT FROM project_jobs WHERE project_id = p.id
         AND state IN ('queued', 'running') AND due_at <= now()
     ) AS "hasDueJobs" FROM projects p WHERE NOT paused ORDER BY id`,
  );
}

/** A tick counts once, however often its step is tried. */
export async function countSkippedTick(sql: Sql, id: string, tick: string): Promise<void> {
  await sql.query(
    `UPDATE projects SET skipped_ticks = skipped_ticks + 1, last_skipped_tick = $2
     WHERE id = $1 AND last_skipped_tick IS DISTINCT FROM $2`,
    [id, tick],
  );
}

/** The names in alert subjects `<prefix><name>:…` that no project has. */
export async function listRemovedProjects(sql: Sql, prefix: string): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `SELECT split_part(substr(subject, length($1) + 1), ':', 1) AS name
     FROM alert_subjects WHERE starts_with(subject, $1)
     EXCEPT SELECT name FROM projects`,
    [prefix],
  );
  return rows.map(({ name }) => name);
}
