-- Up Migration

ALTER TABLE github_issues
  ADD assignees text[] NOT NULL DEFAULT '{}',
  -- Set while two events of one second disagree.
  ADD conflict_at timestamptz;

CREATE INDEX github_issues_open ON github_issues (id) INCLUDE (repository_id) WHERE state = 'open' AND removed IS NULL;

-- A run's `name` is its title where the workflow has `run-name:`.
CREATE TABLE github_workflows (
  id bigint PRIMARY KEY,
  repository_id bigint,
  name text,
  path text,
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

-- GitHub gives a merge group no id, so `id` is made from its repository and its commit.
CREATE TABLE github_merge_groups (
  id bigint PRIMARY KEY,
  repository_id bigint,
  head_sha text,
  head_ref text,
  base_sha text,
  base_ref text,
  -- `open` or `destroyed`, and why that: `merged`, `invalidated` or `dequeued`.
  state text NOT NULL,
  reason text,
  first_seen_at timestamptz NOT NULL DEFAULT now(),
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX github_merge_groups_head ON github_merge_groups (head_sha);

-- The kinds of subject that it is called with, and its `cron` options. None has fired since cron_after.
ALTER TABLE bots
  ADD kinds text[] NOT NULL DEFAULT '{pull_request}',
  ADD schedules jsonb NOT NULL DEFAULT '[]',
  ADD cron_after timestamptz NOT NULL DEFAULT now();
ALTER TABLE bot_registrations ADD kinds text[] NOT NULL DEFAULT '{pull_request}', ADD schedule jsonb;

-- It waits for good because it is outside its bot's scope, and is due again if that changes.
ALTER TABLE bot_queue ADD is_parked boolean NOT NULL DEFAULT false;
UPDATE bot_queue SET is_parked = true WHERE due_at = 'infinity';
CREATE INDEX bot_queue_parked ON bot_queue (bot) WHERE is_parked;

-- When bot-sync last asked GitHub about a subject that is no pull request, and when it will for a gap.
CREATE TABLE bot_look_ups (
  subject_id bigint NOT NULL,
  kind text NOT NULL,
  asked_at timestamptz,
  due_at timestamptz,
  is_sweep boolean NOT NULL DEFAULT false,
  attempts integer NOT NULL DEFAULT 0,
  refusal text,
  PRIMARY KEY (subject_id, kind)
);

CREATE INDEX bot_look_ups_due ON bot_look_ups (is_sweep, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX bot_look_ups_refused ON bot_look_ups (subject_id) WHERE refusal IS NOT NULL;

ALTER TABLE backfill_findings DROP CONSTRAINT backfill_findings_kind_check,
  ADD CONSTRAINT backfill_findings_kind_check CHECK (kind IN ('pullRequests', 'workflowRuns', 'jobs', 'issues'));

-- It now also gives each kind of subject that a bot takes, as `on issue`.
CREATE OR REPLACE FUNCTION bots_lock_for_waking() RETURNS text[] LANGUAGE plpgsql VOLATILE SET lock_timeout = 0 AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtext('hookwarden bots'));
  IF NOT EXISTS (SELECT FROM bots) THEN RETURN NULL; END IF;
  PERFORM pg_advisory_xact_lock(hashtext('hookwarden bot_queue'));
  RETURN ARRAY(SELECT unnest(wake_on) FROM bots UNION SELECT 'on ' || unnest(kinds) FROM bots);
END $$;
