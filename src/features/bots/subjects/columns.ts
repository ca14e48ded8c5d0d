import { OF_HEAD } from '../../../core/state/tables/checks.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';

// SQL that several kinds share.

/** For an item that has a `repository_id`. */
export const IN_REPOSITORY = {
  ...UNDER_CURRENT_NAME,
  owner: '(SELECT owner FROM github_repositories r WHERE r.id = repository_id)',
  repo: '(SELECT name FROM github_repositories r WHERE r.id = repository_id)',
  installationId: '(SELECT installation_id FROM github_repositories r WHERE r.id = repository_id)',
};

export const asJson = (rows: string) =>
  `(SELECT coalesce(json_agg(item), '[]') FROM (${rows}) AS item)`;

const CHECKS = `SELECT 'check_run' AS kind, c.id::text, name, status, conclusion, c.url, app,
    app_id::text AS "appId", check_suite_id::text AS "suiteId"
  FROM github_check_runs c WHERE ${OF_HEAD}
  UNION ALL
  SELECT 'status', c.id::text, context, CASE c.state WHEN 'pending' THEN 'pending' ELSE 'completed' END,
    nullif(c.state, 'pending'), c.url, creator, NULL, NULL
  FROM github_commit_statuses c WHERE ${OF_HEAD}`;

const JOBS = `SELECT c.id::text, name, run_id::text AS "runId", run_attempt AS attempt
  FROM github_job_checks c WHERE ${OF_HEAD}`;

const ATTEMPTS = `SELECT c.id::text AS "runId", run_attempt AS attempt, check_suite_id::text AS "suiteId",
    json_build_array(coalesce(workflow_id, c.id), event, head_branch, coalesce(head_repository_id, c.repository_id))::text AS series,
    run_started_at AS "startedAt"
  FROM github_workflow_run_attempts c WHERE ${OF_HEAD}`;

/** The arguments of a `json_build_object` for the `CommitChecks` of the head of `p`. */
export const HEAD_CHECKS = `'checks', ${asJson(CHECKS)}, 'jobs', ${asJson(JOBS)}, 'attempts', ${asJson(ATTEMPTS)}`;
