-- Up Migration

CREATE TABLE bots (
  name text PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  -- Set by `bots add`. Repositories are `owner/name` in lower case, and null is all of them.
  permissions jsonb NOT NULL DEFAULT '{}',
  allowed_repositories text[],
  token_hash bytea,
  previous_token_hash bytea,
  previous_token_until timestamptz,
  -- Set by the last `bots.run` to start.
  repositories text[],
  wake_on text[] NOT NULL DEFAULT '{pull_request,checks,reviews,comments}',
  one_per_repository boolean NOT NULL DEFAULT false,
  -- The login of our own App, whose review comments wake nothing.
  app_login text,
  paused boolean NOT NULL DEFAULT false,
  resumed_at timestamptz,
  -- These two may be up to 5 s old.
  last_contact_at timestamptz,
  last_success_at timestamptz,
  -- The different pull requests that it has failed on since its last success, up to 20.
  failed_ids bigint[] NOT NULL DEFAULT '{}',
  failing_since timestamptz,
  last_error text
);

-- One row for each bot and pull request.
CREATE TABLE bot_queue (
  bot text NOT NULL REFERENCES bots ON DELETE CASCADE,
  pull_request_id bigint NOT NULL,
  repository_id bigint,
  -- When it may next be claimed. With a claim_token, that is the end of the lease.
  due_at timestamptz NOT NULL DEFAULT now(),
  claim_token uuid,
  ended_claim_token uuid,
  -- Whether it was woken since it was last claimed.
  woken boolean NOT NULL DEFAULT false,
  -- Set by a claim whose state had a gap that will close by itself.
  recheck_at timestamptz,
  failures integer NOT NULL DEFAULT 0,
  backoff_until timestamptz,
  -- The latest events since the last success, how many there were, and how many the claim was given.
  events jsonb NOT NULL DEFAULT '[]',
  event_count integer NOT NULL DEFAULT 0,
  claimed_event_count integer NOT NULL DEFAULT 0,
  note text,
  last_error text,
  handled_at timestamptz,
  PRIMARY KEY (bot, pull_request_id)
);

CREATE INDEX bot_queue_due ON bot_queue (bot, due_at, repository_id);
CREATE INDEX bot_queue_claimed ON bot_queue (bot, due_at) WHERE claim_token IS NOT NULL;
CREATE INDEX bot_queue_failing ON bot_queue (bot) WHERE failures > 0;

CREATE TABLE bot_steps (
  bot text NOT NULL,
  pull_request_id bigint NOT NULL,
  key text NOT NULL,
  -- JSON as text, which keeps a NUL and the order of keys. Null if the step returned nothing.
  result text,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (bot, pull_request_id, key),
  FOREIGN KEY (bot, pull_request_id) REFERENCES bot_queue ON DELETE CASCADE
);

-- Says whether there are bots, and if so makes the transactions that wake them commit one at a time.
-- Otherwise a check and the push of its commit could each miss the other. Whoever changes `bots` takes
-- the first lock exclusively, so that no transaction goes by an older list.
CREATE FUNCTION bots_lock_for_waking() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtext('hookwarden bots'));
  IF NOT EXISTS (SELECT FROM bots) THEN RETURN false; END IF;
  PERFORM pg_advisory_xact_lock(hashtext('hookwarden bot_queue'));
  RETURN true;
END $$;
