import { warning, type Findings } from '../../../core/doctor/rules/finding.js';
import { SECOND } from '../../../platform/duration.js';
import type { GitHub } from '../../../platform/github/client.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { repositoryScope } from '../subjects/subject.js';
import { isActive, takes } from './store/scope.js';

/** Of each bot, so many of the repositories in which it reports checks are asked about. */
const MAX_ASKED = 5;

interface Reporter {
  bot: string;
  repository: string;
  installationId: string | null;
  defaultBranch: string | null;
  checks: string[];
  hasMergeGroups: boolean;
}

async function hasMergeQueue(github: GitHub | undefined, row: Reporter): Promise<boolean> {
  if (row.hasMergeGroups || !github || row.defaultBranch === null) return row.hasMergeGroups;
  const { rest } = github.as(repositoryScope(row), {
    priority: 'essential',
    signal: AbortSignal.timeout(5 * SECOND),
  });
  const query = {
    ...repositoryParameters(row.repository),
    branch: row.defaultBranch,
    per_page: 100,
  };
  const rules = await rest.repos.getBranchRules(query).catch(() => undefined);
  return rules?.data.some(({ type }) => type === 'merge_queue') ?? false;
}

/** GitHub's merge queue waits for ever for a required check that nobody reports on its merge group. */
export async function checkMergeQueues(sql: Sql, github: GitHub | undefined): Promise<Findings> {
  const rows = await sql.query<Reporter>(
    `SELECT b.name AS bot, s.* FROM bots b, LATERAL (
       SELECT full_name AS repository, installation_id AS "installationId", default_branch AS "defaultBranch",
         coalesce(checks, '{}') AS checks, EXISTS (SELECT FROM github_merge_groups WHERE repository_id = s.id) AS "hasMergeGroups"
       FROM github_repositories s LEFT JOIN (
         SELECT repository_id, array_agg(DISTINCT key) AS checks FROM bot_wishes WHERE bot = b.name AND field = 'checks' GROUP BY 1) w ON w.repository_id = s.id
       WHERE ${takes('s.id')} AND ${isActive('s.id')} ORDER BY 5 DESC, checks IS NULL, s.id LIMIT ${MAX_ASKED}) s
     WHERE 'write' IN (permissions ->> 'checks', permissions ->> 'statuses') AND 'pull_request' = ANY(kinds) AND 'merge_group' <> ALL(kinds)
     ORDER BY bot`,
  );
  const findings: Findings = {};
  const queued = await Promise.all(rows.map((row) => hasMergeQueue(github, row)));
  for (const { bot, repository, checks } of rows.filter((_row, index) => queued[index]))
    findings[`merge groups of ${bot}`] ??= warning(
      `${repository} has a merge queue, and ${bot} reports ${checks.join(', ') || 'checks'} only on pull requests. If one is required, the queue waits for ever.`,
      "Run it with on: ['pull_request', 'merge_group'], as examples/work-in-progress.js does.",
    );
  return findings;
}
