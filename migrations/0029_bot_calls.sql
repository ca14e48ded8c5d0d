-- Up Migration

-- Its comments and checks are marked with `writes_as`, if it has inherited those of another bot.
ALTER TABLE bots ADD dry_run boolean NOT NULL DEFAULT false, ADD writes_as text, DROP last_error;

CREATE SEQUENCE bot_call_ids;

-- The record of the call that is running, until it ends and becomes a row of bot_calls.
ALTER TABLE bot_queue ADD call_id bigint, ADD call_input text, ADD call_log text[], ADD call_bytes integer;

DROP INDEX bot_queue_failing;
CREATE INDEX bot_queue_failing ON bot_queue (bot, handled_at) WHERE failures > 0;

ALTER TABLE bot_steps ADD call_id bigint NOT NULL DEFAULT 0;
ALTER TABLE bot_wishes ADD call_id bigint;

-- The steps of a dry run that has ended, which only its calls' records still need.
CREATE TABLE bot_forgotten_steps (
  LIKE bot_steps INCLUDING ALL,
  FOREIGN KEY (bot, subject_id, kind) REFERENCES bot_queue ON DELETE CASCADE
);

-- It has no foreign key, which would make every call lock its bot's row.
CREATE TABLE bot_calls (
  id bigint PRIMARY KEY,
  subject_id bigint NOT NULL,
  repository_id bigint,
  started_at timestamptz NOT NULL,
  duration_ms integer NOT NULL,
  -- Of `input` and `log`, with their values.
  bytes integer NOT NULL,
  -- It was ended from outside, so it has no result that a replay could compare.
  is_interrupted boolean NOT NULL,
  bot text NOT NULL,
  kind text NOT NULL,
  note text,
  -- Null if it succeeded.
  error text,
  -- Each is JSON: `[small fields, the digests of large ones]`.
  input text NOT NULL,
  log text[] NOT NULL
);

CREATE INDEX bot_calls_time ON bot_calls (started_at, id);
CREATE INDEX bot_calls_bot ON bot_calls (bot, started_at, id);
CREATE INDEX bot_calls_subject ON bot_calls (subject_id, bot, started_at, id);
CREATE INDEX bot_calls_failed ON bot_calls (bot, started_at, id) WHERE error IS NOT NULL;

-- The large fields of the calls, each once. `used_at` is up to a day behind.
CREATE TABLE bot_call_values (
  used_at timestamptz NOT NULL DEFAULT now(),
  is_deflated boolean NOT NULL,
  digest text COLLATE "C" PRIMARY KEY,
  json bytea NOT NULL
);

CREATE INDEX bot_call_values_age ON bot_call_values (used_at);
