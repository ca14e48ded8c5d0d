-- Up Migration

-- A worker that applies deliveries takes this table first, so it goes first here, or the two would deadlock.
LOCK github_deliveries;

ALTER TABLE github_workflow_runs ADD check_suite_id bigint;

-- Each attempt of a workflow run. `id` is the run's. It stays when `cleanup` deletes a run that succeeded.
CREATE TABLE github_workflow_run_attempts (
  id bigint NOT NULL,
  run_attempt integer NOT NULL,
  repository_id bigint,
  url text,
  workflow_id bigint,
  name text,
  run_number integer,
  event text,
  status text,
  conclusion text,
  head_branch text,
  head_sha text,
  head_repository_id bigint,
  check_suite_id bigint,
  actor text,
  github_created_at timestamptz,
  github_updated_at timestamptz,
  run_started_at timestamptz,
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (id, run_attempt)
);

INSERT INTO github_workflow_run_attempts
SELECT id, run_attempt, repository_id, url, workflow_id, name, run_number, event, status, conclusion, head_branch,
  head_sha, head_repository_id, NULL, actor, github_created_at, github_updated_at, run_started_at, '', updated_at
FROM github_workflow_runs;

CREATE INDEX github_workflow_run_attempts_commit ON github_workflow_run_attempts (head_sha);
CREATE INDEX github_workflow_run_attempts_updated ON github_workflow_run_attempts (updated_at);

-- The run and attempt of each Actions job. `id` is that of the job's check run.
CREATE TABLE github_job_checks (
  id bigint PRIMARY KEY,
  repository_id bigint,
  head_sha text,
  name text,
  run_id bigint NOT NULL,
  run_attempt integer NOT NULL,
  updated_at timestamptz NOT NULL DEFAULT now()
);

INSERT INTO github_job_checks (id, repository_id, head_sha, name, run_id, run_attempt)
SELECT j.id, j.repository_id, j.head_sha, j.name, j.run_id, j.run_attempt
FROM github_pull_requests p JOIN github_check_runs c USING (repository_id, head_sha) JOIN runner_jobs j ON j.id = c.id
WHERE p.state = 'open' AND j.run_id IS NOT NULL ON CONFLICT DO NOTHING;

CREATE INDEX github_job_checks_commit ON github_job_checks (head_sha);
CREATE INDEX github_job_checks_updated ON github_job_checks (updated_at);

-- In both tables, `conflict_at` is set while two events disagree and nothing says which is the later.
ALTER TABLE github_check_runs ADD conflict_at timestamptz;
CREATE INDEX github_check_runs_conflict ON github_check_runs (head_sha) WHERE conflict_at IS NOT NULL;
UPDATE github_check_runs SET conclusion = NULL, completed_at = NULL WHERE status <> 'completed' AND conclusion IS NOT NULL;

ALTER TABLE github_pull_requests
  ADD conflict_at timestamptz,
  ADD base_changed_at timestamptz,
  -- When GitHub's answer about its checks and reviews was last stored, and for which commit.
  ADD synced_at timestamptz,
  ADD synced_head_sha text,
  -- A claim found that something is missing which only GitHub can tell.
  ADD sync_requested_at timestamptz,
  -- The look-ups in a row that left a gap, and why GitHub refused the last.
  ADD sync_attempts integer NOT NULL DEFAULT 0,
  ADD sync_refusal text;

CREATE INDEX github_pull_requests_conflict ON github_pull_requests (conflict_at) WHERE conflict_at IS NOT NULL;
CREATE INDEX github_pull_requests_sync_requested ON github_pull_requests (sync_requested_at)
  WHERE sync_requested_at IS NOT NULL;
CREATE INDEX github_pull_requests_sync_refused ON github_pull_requests (id) WHERE sync_refusal IS NOT NULL;

ALTER TABLE github_reviews
  ADD author_id bigint,
  ADD author_type text,
  ADD author_association text,
  -- The pull request's base branch when the review was given.
  ADD base_ref text;

UPDATE github_reviews v SET base_ref = p.base_ref FROM github_pull_requests p
WHERE p.id = v.pull_request_id AND p.state = 'open';

-- These hold who reviewed, and when a base branch was changed, so they are read again.
UPDATE github_deliveries SET applied_format = NULL
WHERE state = 'applied' AND applied_format IS NOT NULL
  AND (event = 'pull_request_review' OR (event = 'pull_request' AND action = 'edited'));

-- What GitHub last said that a user may do in a repository. With user_id 0, it is whoever has the login.
CREATE TABLE github_permissions (
  repository_id bigint NOT NULL,
  login text NOT NULL,
  user_id bigint NOT NULL,
  role text NOT NULL,
  asked_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (repository_id, login, user_id)
);

-- No process asks GitHub anything as this installation or token before then.
CREATE TABLE github_rate_limits (
  name text PRIMARY KEY,
  paused_until timestamptz NOT NULL
);

ALTER TABLE github_repositories
  ADD first_seen_at timestamptz NOT NULL DEFAULT now(),
  -- When it was taken out of its installation. Null once it is back.
  ADD uninstalled_at timestamptz,
  -- GitHub sent none of its events before this, since the App was suspended or not installed.
  ADD unwatched_until timestamptz;

UPDATE github_repositories r
SET first_seen_at = least(updated_at, (SELECT min(received_at) FROM github_deliveries WHERE repository_id = r.id));

-- What each name in a scope stands for. `holder` is `bot:NAME` or `destination:NAME`, and `name` is
-- `owner/name` or `owner/*` in lower case. The ids are null until a repository is first seen under it.
CREATE TABLE scope_bindings (
  holder text NOT NULL,
  name text NOT NULL,
  owner text GENERATED ALWAYS AS (split_part(name, '/', 1)) STORED,
  is_wildcard boolean GENERATED ALWAYS AS (split_part(name, '/', 2) = '*') STORED,
  repository_id bigint,
  owner_id bigint,
  PRIMARY KEY (holder, name)
);

CREATE INDEX scope_bindings_repository ON scope_bindings (holder, repository_id);
CREATE INDEX scope_bindings_wildcards ON scope_bindings (holder) WHERE is_wildcard;

-- The repositories that each name covers. One that was transferred to another owner is left out.
CREATE VIEW scope_members AS
SELECT s.holder, s.name, r.id AS repository_id FROM scope_bindings s, github_repositories r
WHERE r.id = s.repository_id AND coalesce(s.owner_id = r.owner_id, s.owner = lower(r.owner))
UNION ALL
SELECT s.holder, s.name, r.id FROM scope_bindings s, github_repositories r
WHERE s.is_wildcard AND coalesce(s.owner_id = r.owner_id, s.owner = lower(r.owner));

INSERT INTO scope_bindings (holder, name, repository_id, owner_id)
SELECT DISTINCT ON (b.name, listed) 'bot:' || b.name, listed, r.id, r.owner_id
FROM bots b CROSS JOIN unnest(b.allowed_repositories || b.repositories) AS listed
  LEFT JOIN github_repositories r ON lower(r.full_name) = listed AND NOT r.deleted
ORDER BY b.name, listed, r.named_at DESC NULLS LAST;

-- Each set of options that a process of a bot runs with. The same columns of `bots` hold their union.
CREATE TABLE bot_registrations (
  bot text NOT NULL REFERENCES bots ON DELETE CASCADE,
  digest text NOT NULL,
  repositories text[],
  wake_on text[] NOT NULL,
  one_per_repository boolean NOT NULL,
  last_contact_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (bot, digest)
);

UPDATE bots SET repositories = NULL WHERE repositories = allowed_repositories;
INSERT INTO bot_registrations (bot, digest, repositories, wake_on, one_per_repository)
SELECT name, '', repositories, wake_on, one_per_repository FROM bots WHERE last_contact_at IS NOT NULL;

ALTER TABLE bot_queue
  -- Its last lease ran out, so it may be what killed the process.
  ADD runs_alone boolean NOT NULL DEFAULT false,
  -- The call met a rate limit that lasts until then.
  ADD limited_until timestamptz,
  -- How many calls in a row it has caused itself, and what tells whether the next is another.
  ADD self_wakes integer NOT NULL DEFAULT 0,
  ADD has_written boolean NOT NULL DEFAULT false,
  ADD asked_at_once boolean NOT NULL DEFAULT false,
  ADD recent_digests text[] NOT NULL DEFAULT '{}',
  ADD given_up_at timestamptz;

CREATE INDEX bot_queue_alone ON bot_queue (bot, due_at) WHERE runs_alone;
CREATE INDEX bot_queue_self_waking ON bot_queue (bot, self_wakes) WHERE self_wakes > 0;

-- Why the result of a step that ran could not be stored.
ALTER TABLE bot_steps ADD error text;

-- Wake-ups of many pull requests, which are done a part at a time after their delivery is applied.
CREATE TABLE bot_large_wakes (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- One that has not begun is replaced by a later one with the same digest.
  digest text NOT NULL,
  wake jsonb NOT NULL,
  ids bigint[] NOT NULL,
  done integer NOT NULL DEFAULT 0
);

CREATE UNIQUE INDEX bot_large_wakes_digest ON bot_large_wakes (digest) WHERE done = 0;

-- Comments and reviews that came before their pull request had a row.
CREATE TABLE bot_early_wakes (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- The pull request's id, or its repository's id and its number, as `100#7`.
  target text NOT NULL,
  wake jsonb NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX bot_early_wakes_target ON bot_early_wakes (target);

DROP FUNCTION bots_lock_for_waking();

-- Gives the kinds of event that any bot wakes on, or null if there is no bot. With bots, it makes the
-- transactions that wake them commit one at a time. Otherwise a check and the push of its commit could
-- each miss the other. Whoever changes `bots` or a scope takes the first lock exclusively. A batch waits
-- its turn here, since one that gave up would never get in between the parts of a large wake-up.
CREATE FUNCTION bots_lock_for_waking() RETURNS text[] LANGUAGE plpgsql VOLATILE SET lock_timeout = 0 AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtext('hookwarden bots'));
  IF NOT EXISTS (SELECT FROM bots) THEN RETURN NULL; END IF;
  PERFORM pg_advisory_xact_lock(hashtext('hookwarden bot_queue'));
  RETURN ARRAY(SELECT DISTINCT unnest(wake_on) FROM bots);
END $$;
