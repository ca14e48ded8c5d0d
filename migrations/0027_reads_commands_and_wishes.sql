-- Up Migration

ALTER TABLE github_pull_requests
  ADD requested_teams text[] NOT NULL DEFAULT '{}',
  ADD assignees text[] NOT NULL DEFAULT '{}';

-- An open pull request's latest events hold those two, so they are read again.
INSERT INTO deliveries_to_migrate
SELECT 'reread-deliveries', d.sequence, d.id FROM github_pull_requests p, LATERAL (
  SELECT sequence, id FROM github_deliveries
  WHERE subject = concat('issue:', p.repository_id, ':', p.number) AND event = 'pull_request' AND state = 'applied'
  ORDER BY received_at DESC LIMIT 3) d
WHERE p.state = 'open' ON CONFLICT DO NOTHING;

UPDATE background_migrations SET done_at = NULL
WHERE name = 'reread-deliveries' AND EXISTS (SELECT FROM deliveries_to_migrate WHERE migration = name);

-- The comments on issues and pull requests. `number` is theirs.
CREATE TABLE github_comments (
  id bigint PRIMARY KEY,
  repository_id bigint,
  number integer,
  url text,
  -- Null once it is deleted.
  body text,
  deleted boolean NOT NULL DEFAULT false,
  author text,
  author_id bigint,
  author_type text,
  author_association text,
  github_created_at timestamptz,
  github_updated_at timestamptz,
  -- The slash commands that it had at first sight, and its author's permission then.
  commands jsonb,
  author_role text,
  first_seen_at timestamptz NOT NULL DEFAULT now(),
  version text COLLATE "C" NOT NULL DEFAULT '',
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX github_comments_subject ON github_comments (repository_id, number);
CREATE INDEX github_comments_unjudged ON github_comments (first_seen_at) WHERE commands IS NOT NULL AND author_role IS NULL;

-- What the events of an issue or a pull request have shown, by its number.
CREATE TABLE github_threads (
  repository_id bigint NOT NULL,
  number integer NOT NULL,
  -- When all its comments were last known: at its opening, or by GitHub's list.
  comments_complete_at timestamptz,
  saw_opening boolean NOT NULL DEFAULT false,
  -- Its last change before the first event that we saw, the last event, and the last that may be a person's.
  first_at timestamptz,
  event_at timestamptz,
  human_at timestamptz,
  PRIMARY KEY (repository_id, number)
);

-- The times of an installation's latest writes, newest first.
CREATE TABLE github_writes (
  name text PRIMARY KEY,
  sent_at timestamptz[] NOT NULL
);

-- The least permission for each command, and from when a command of each name counts as new.
ALTER TABLE bots ADD commands jsonb NOT NULL DEFAULT '{}', ADD commands_since jsonb NOT NULL DEFAULT '{}';
ALTER TABLE bot_registrations ADD commands jsonb NOT NULL DEFAULT '{}';

ALTER TABLE bot_queue
  ADD created_at timestamptz NOT NULL DEFAULT now(),
  -- An event of its own waits, so it goes before the rows of a sweep.
  ADD is_fresh boolean NOT NULL DEFAULT false,
  ADD claimed_at timestamptz,
  -- What the last call was given, the digest of each read that it made, and whether it saw a gap.
  ADD given jsonb,
  ADD used_reads jsonb NOT NULL DEFAULT '{}',
  ADD saw_gap boolean NOT NULL DEFAULT true,
  -- The comments whose commands the last call got as new, and those that a successful call has seen.
  ADD new_commands text[] NOT NULL DEFAULT '{}',
  ADD seen_commands text[] NOT NULL DEFAULT '{}',
  -- What keeps it from being handled, and is no fault of the bot's. It is tried again at retry_at.
  ADD problem text,
  ADD retry_at timestamptz,
  -- Since when a look-up for its commands has kept it from being handed out.
  ADD delayed_since timestamptz;

CREATE INDEX bot_queue_fresh ON bot_queue (bot, due_at) WHERE is_fresh;
CREATE INDEX bot_queue_problems ON bot_queue (bot, delayed_since) WHERE problem IS NOT NULL;

-- What GitHub has answered to the bots' reads. `key` is a JSON array: a name, and its arguments.
CREATE TABLE bot_reads (
  repository_id bigint NOT NULL,
  key text NOT NULL,
  -- What else the value depends on, such as a commit.
  version text,
  -- JSON as text, which keeps a NUL and the order of keys. `answers` has each request's ETag.
  value text,
  answers text,
  changed_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz NOT NULL DEFAULT '-infinity',
  -- When bot-sync asks again by itself, to wake the readers if the value has changed.
  recheck_at timestamptz,
  -- When an event last said that it may have changed.
  invalidated_at timestamptz,
  -- Until then, a process is asking GitHub.
  asking_until timestamptz,
  updated_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (repository_id, key)
);

CREATE INDEX bot_reads_recheck ON bot_reads (recheck_at) WHERE recheck_at IS NOT NULL;

-- The subjects to wake when a read's value changes.
CREATE TABLE bot_readers (
  bot text NOT NULL,
  subject_id bigint NOT NULL,
  kind text NOT NULL,
  repository_id bigint NOT NULL,
  key text NOT NULL,
  PRIMARY KEY (bot, subject_id, kind, key),
  FOREIGN KEY (bot, subject_id, kind) REFERENCES bot_queue ON DELETE CASCADE
);

CREATE INDEX bot_readers_key ON bot_readers (repository_id, key);

-- One row for each thing that a bot wants of a subject, such as the comment with one key.
CREATE TABLE bot_wishes (
  subject_id bigint NOT NULL,
  kind text NOT NULL,
  bot text NOT NULL,
  field text NOT NULL,
  key text NOT NULL,
  repository_id bigint NOT NULL,
  installation_id bigint,
  -- The newest wish, the call that returned it, and the head which that call saw.
  value jsonb,
  claim_token uuid NOT NULL,
  head_sha text,
  -- 0 is a merge, 1 the answer to an event, and 2 part of a sweep. `place` orders the wishes of one call.
  priority smallint NOT NULL,
  place integer NOT NULL,
  -- Both are null once it has been sent or dropped.
  due_at timestamptz,
  waiting_since timestamptz,
  attempts integer NOT NULL DEFAULT 0,
  last_error text,
  -- What is known of the last write, such as a comment's id.
  sent jsonb,
  refusal jsonb,
  refusals integer NOT NULL DEFAULT 0,
  refused_at timestamptz,
  PRIMARY KEY (subject_id, kind, bot, field, key),
  FOREIGN KEY (bot, subject_id, kind) REFERENCES bot_queue ON DELETE CASCADE
);

CREATE INDEX bot_wishes_due ON bot_wishes (priority, due_at, place) WHERE due_at IS NOT NULL;
CREATE INDEX bot_wishes_waiting ON bot_wishes (bot, (priority = 2 AND attempts = 0), waiting_since) WHERE due_at IS NOT NULL;
CREATE INDEX bot_wishes_refused ON bot_wishes (bot, subject_id) WHERE refusal IS NOT NULL;

-- The labels that a bot lists, in lower case. `is_added` if it is there because a bot put it there.
CREATE TABLE bot_labels (
  subject_id bigint NOT NULL,
  kind text NOT NULL,
  bot text NOT NULL,
  name text NOT NULL,
  is_added boolean NOT NULL,
  -- False while the request that adds it may not have arrived.
  is_sent boolean NOT NULL,
  PRIMARY KEY (subject_id, kind, bot, name),
  FOREIGN KEY (bot, subject_id, kind) REFERENCES bot_queue ON DELETE CASCADE
);

-- The events that the bots' writes will cause, such as `labeled hold`, so that none wakes its own bot.
CREATE TABLE bot_expected_events (
  subject_id bigint NOT NULL,
  kind text NOT NULL,
  name text NOT NULL,
  bot text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (subject_id, kind, name)
);

-- One process at a time writes to a repository.
CREATE TABLE bot_write_leases (
  repository_id bigint PRIMARY KEY,
  holder uuid NOT NULL,
  leased_until timestamptz NOT NULL
);
