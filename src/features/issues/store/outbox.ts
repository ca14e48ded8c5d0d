import type { Sql } from '../../../platform/postgres/database.js';
import type { Config } from '../../../runtime/config.js';

/** The repositories whose issue changes go to the outbox. With no model to take them, none do. */
export function outboxRepositories({ env, settings }: Config): string[] {
  return env.OLLAMA_URL === undefined ? [] : settings.repositories;
}

// An issue gets an event when its digest differs from the last one announced. So a webhook and a
// poll that bring the same change make one event, whichever is first.
const enqueueStatement = (which: string) => `
  WITH changed AS (
    UPDATE github_issues SET announced_digest = digest
    WHERE id = ANY(ARRAY(
      SELECT id FROM github_issues WHERE announced_digest IS DISTINCT FROM digest AND ${which}
    )) AND announced_digest IS DISTINCT FROM digest
    RETURNING id, repository_id, github_updated_at
  )
  INSERT INTO issue_outbox (repository_id, issue_id)
  SELECT repository_id, id FROM changed ORDER BY github_updated_at, id
  RETURNING 1`;

/** Adds an event for each of these issues that has changed and is in one of the named repositories. */
export async function enqueueIssueEvents(
  sql: Sql,
  issueIds: string[],
  repositories: string[],
): Promise<number> {
  if (issueIds.length === 0 || repositories.length === 0) return 0;
  const watched = 'SELECT repository_id FROM watched_repositories WHERE name = ANY($2)';
  return (
    await sql.query(enqueueStatement(`id = ANY($1) AND repository_id IN (${watched})`), [
      issueIds,
      repositories,
    ])
  ).length;
}

/** For open issues that changed while no events were kept: before validation, or without a model. */
export async function enqueueMissedEvents(
  sql: Sql,
  repositoryId: string,
  limit: number,
): Promise<number> {
  const which = `repository_id = $1 AND state = 'open' ORDER BY id LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED`;
  return (await sql.query(enqueueStatement(which), [repositoryId, limit])).length;
}

export async function repositoriesWithEvents(sql: Sql): Promise<Set<string>> {
  const rows = await sql.query<{ id: string }>(
    'SELECT DISTINCT repository_id AS id FROM issue_outbox WHERE relayed_at IS NULL',
  );
  return new Set(rows.map(({ id }) => id));
}

export async function unrelayedEvents(
  sql: Sql,
  repositoryId: string,
  limit: number,
): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    'SELECT id FROM issue_outbox WHERE repository_id = $1 AND relayed_at IS NULL ORDER BY id LIMIT $2',
    [repositoryId, limit],
  );
  return rows.map(({ id }) => id);
}

export async function markRelayed(sql: Sql, id: string): Promise<void> {
  await sql.query(
    'UPDATE issue_outbox SET relayed_at = now() WHERE id = $1 AND relayed_at IS NULL',
    [id],
  );
}
