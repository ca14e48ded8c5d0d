-- Up Migration

-- The tables are taken in the order of a worker that applies deliveries, or the two would deadlock.

-- Attempts to apply a large body that began and never ended, as when it kills the worker.
ALTER TABLE github_deliveries ADD unfinished_attempts integer NOT NULL DEFAULT 0;

-- The `lease_expires_at` of the last lease that was counted as a failure, so that it counts once.
ALTER TABLE github_pull_requests ADD lapsed_at timestamptz;
CREATE INDEX github_pull_requests_leased ON github_pull_requests (lease_expires_at)
  WHERE lease_expires_at IS NOT NULL;
