-- Up Migration

CREATE TABLE github_check_runs (
  id bigint PRIMARY KEY,
  repository_id bigint,
  head_sha text,
  name text,
  status text,
  conclusion text,
  url text,
  -- The slug of the App that made it.
  app text,
  app_id bigint,
  check_suite_id bigint,
  started_at timestamptz,
  completed_at timestamptz,
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX github_check_runs_commit ON github_check_runs (head_sha);
CREATE INDEX github_check_runs_repository ON github_check_runs (repository_id, id);
CREATE INDEX github_check_runs_updated ON github_check_runs (updated_at);
CREATE INDEX github_check_runs_unfinished ON github_check_runs (updated_at) WHERE status <> 'completed';

-- GitHub never changes a status. It adds another with the same context.
CREATE TABLE github_commit_statuses (
  id bigint PRIMARY KEY,
  repository_id bigint,
  head_sha text,
  context text,
  state text,
  description text,
  url text,
  creator text,
  github_created_at timestamptz,
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX github_commit_statuses_commit ON github_commit_statuses (head_sha);
CREATE INDEX github_commit_statuses_repository ON github_commit_statuses (repository_id, id);
CREATE INDEX github_commit_statuses_updated ON github_commit_statuses (updated_at);

CREATE TABLE github_reviews (
  id bigint PRIMARY KEY,
  repository_id bigint,
  pull_request_id bigint,
  author text,
  state text,
  commit_id text,
  url text,
  submitted_at timestamptz,
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX github_reviews_pull_request ON github_reviews (pull_request_id);
CREATE INDEX github_reviews_repository ON github_reviews (repository_id, id);
CREATE INDEX github_reviews_updated ON github_reviews (updated_at);

ALTER TABLE github_pull_requests
  ADD body text,
  ADD base_sha text,
  ADD requested_reviewers text[] NOT NULL DEFAULT '{}',
  -- When all of its checks and reviews were last known: at its opening, or when GitHub was asked.
  ADD complete_at timestamptz,
  -- bot-sync does not ask GitHub about it before this.
  ADD next_sync_at timestamptz;

CREATE INDEX github_pull_requests_head ON github_pull_requests (head_sha) WHERE state = 'open';
CREATE INDEX github_pull_requests_base ON github_pull_requests (repository_id, base_ref) WHERE state = 'open';
CREATE INDEX github_missed_deliveries_gaps ON github_missed_deliveries (repository_id, delivered_at)
  WHERE state IN ('pending', 'lost');

-- Which version of the code applied a delivery. The first release leaves it null, and knows nothing
-- of the tables above, so its deliveries are read again.
ALTER TABLE github_deliveries ADD applied_format smallint;

CREATE INDEX github_deliveries_to_reread ON github_deliveries (sequence)
  WHERE state = 'applied' AND applied_format IS NULL AND event IN (
    'pull_request', 'check_run', 'status', 'pull_request_review', 'pull_request_review_comment',
    'issue_comment', 'push');
