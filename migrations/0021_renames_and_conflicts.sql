-- Up Migration

-- A label or an account that changed its name. A deleted label has no new one.
CREATE TABLE github_renames (
  kind text NOT NULL CHECK (kind IN ('label', 'account')),
  id bigint NOT NULL,
  -- Of a label.
  repository_id bigint,
  old_name text NOT NULL,
  new_name text,
  received_at timestamptz NOT NULL,
  PRIMARY KEY (kind, id, old_name, received_at)
);

CREATE INDEX github_renames_repository ON github_renames (repository_id);

-- A pull request or issue that had an event whose action and state disagree, until GitHub is asked.
CREATE TABLE github_state_conflicts (
  kind text NOT NULL CHECK (kind IN ('pull_request', 'issue')),
  id bigint NOT NULL,
  check_count integer NOT NULL DEFAULT 0,
  next_check_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (kind, id)
);

-- Each of `labels`, in the same order, as its name and id.
ALTER TABLE github_pull_requests ADD label_ids jsonb;
ALTER TABLE github_issues ADD label_ids jsonb;

-- Differs from repository_id in a fork's run.
ALTER TABLE github_workflow_runs ADD head_repository_id bigint;

ALTER TABLE github_repositories
  ADD owner_id bigint,
  -- The latest time that an event with this owner and name spoke of.
  ADD named_at timestamptz,
  -- The name is ordered on its own, since a renamed owner leaves the repository's time as it was.
  ADD name_version text COLLATE "C" NOT NULL DEFAULT '';

-- A time far in the future kept every later event from changing its row.
DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['github_installations', 'github_repositories', 'github_pull_requests',
    'github_issues', 'github_workflow_runs']
  LOOP
    EXECUTE format($sql$
      UPDATE %I SET github_updated_at = date_trunc('second', updated_at),
        version = replace(version,
          to_char(github_updated_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
          to_char(updated_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS".000Z"'))
      WHERE coalesce(github_updated_at, 'epoch') > now() + interval '1 hour'$sql$, name);
  END LOOP;
END $$;

UPDATE watched_repositories SET issues_cursor = NULL, issues_etag = NULL
WHERE issues_cursor > now() + interval '1 hour';

UPDATE github_repositories SET named_at = github_updated_at,
  name_version = concat_ws(' ', split_part(version, ' ', 1), split_part(version, ' ', 1), version)
WHERE version <> '';

-- A job that is pending behind a concurrency group cannot be claimed. Any event outranks this version.
WITH pending AS (
  UPDATE runner_jobs
  SET status = 'waiting', version = split_part(version, ' ', 1), revision = revision + 1, next_check_at = NULL
  WHERE status = 'queued' AND github_status = 'pending' RETURNING id)
INSERT INTO runner_job_history (job_id, from_status, to_status, cause, detail)
SELECT id, 'queued', 'waiting', 'backfill', 'GitHub says pending' FROM pending;
