-- Up Migration

-- What worker processes still have to do to the data of earlier releases, once, and what they have done.
CREATE TABLE background_migrations (
  name text PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  done_at timestamptz,
  -- How many deliveries it had to leave as they were. The log names each.
  skipped integer NOT NULL DEFAULT 0
);

-- The deliveries whose bodies a background migration has yet to read. `cleanup` may delete one first.
CREATE TABLE deliveries_to_migrate (
  migration text NOT NULL,
  sequence bigint NOT NULL,
  delivery_id text NOT NULL,
  PRIMARY KEY (migration, sequence)
);

INSERT INTO deliveries_to_migrate
SELECT 'reread-deliveries', sequence, id FROM github_deliveries
WHERE state = 'applied' AND applied_format IS NULL AND event IN (
  'pull_request', 'check_run', 'status', 'pull_request_review', 'pull_request_review_comment',
  'issue_comment', 'push');

-- Those that were set aside are sorted too, since `destinations retry` makes them pending again.
INSERT INTO deliveries_to_migrate
SELECT 'sort-forwards', sequence, id FROM github_deliveries
WHERE id IN (SELECT delivery_id FROM forwards WHERE state IN ('pending', 'set_aside') AND received_at IS NULL);

INSERT INTO background_migrations (name, done_at)
SELECT name, CASE WHEN NOT EXISTS (SELECT FROM deliveries_to_migrate WHERE migration = name) THEN now() END
FROM unnest(ARRAY['reread-deliveries', 'sort-forwards']) AS name;

INSERT INTO background_migrations (name) VALUES ('drain-replaced-queue');

-- Without this column, a worker of 0.2.0 that has not stepped aside yet can neither apply nor reread
-- a delivery. It would leave out what 0024 added.
ALTER TABLE github_deliveries DROP applied_format;
DROP INDEX forwards_without_order;
