-- Up Migration

ALTER TABLE forwards
  -- What the delivery is about, such as `issue:<repository id>:<number>`. Null if it is about nothing.
  ADD subject text,
  -- The delivery's `received_at` and `sequence`. The first release leaves them null, and then the
  -- forwarder fills them in, along with the subject.
  ADD received_at timestamptz,
  ADD received_sequence bigint,
  -- Why it goes out with X-Hookwarden-Late.
  ADD late text,
  -- False once later deliveries about its subject may pass it.
  ADD holds_subject boolean NOT NULL DEFAULT true,
  -- The destination's `active_ms` at its first failure.
  ADD failed_at_ms float8,
  -- Its last 10 attempts, oldest first.
  ADD attempt_log jsonb NOT NULL DEFAULT '[]';

CREATE INDEX forwards_subject_pending ON forwards ((destination || ' ' || subject), received_at, received_sequence)
  WHERE state = 'pending' AND subject IS NOT NULL;
CREATE INDEX forwards_subject_attempted ON forwards ((destination || ' ' || subject), received_at, received_sequence)
  WHERE last_attempt_at IS NOT NULL AND subject IS NOT NULL;
CREATE INDEX forwards_without_order ON forwards (destination)
  WHERE state = 'pending' AND received_at IS NULL;

-- How each destination is doing. Where it is, and what it wants, is in the settings.
CREATE TABLE destinations (
  name text PRIMARY KEY,
  -- Written by an operator.
  paused boolean NOT NULL DEFAULT false,
  resumed_at timestamptz,
  retries integer NOT NULL DEFAULT 0,
  -- One sender at a time posts to it, and writes the rest.
  sender_id uuid,
  lease_until timestamptz NOT NULL DEFAULT '-infinity',
  stats jsonb NOT NULL DEFAULT '{}'
);
