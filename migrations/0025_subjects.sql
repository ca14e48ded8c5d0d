-- Up Migration

-- A bot's queue holds subjects of any kind. All that it had are pull requests.
ALTER TABLE bot_steps DROP CONSTRAINT bot_steps_bot_pull_request_id_fkey, DROP CONSTRAINT bot_steps_pkey;
ALTER TABLE bot_queue DROP CONSTRAINT bot_queue_pkey;

ALTER TABLE bot_queue RENAME pull_request_id TO subject_id;
ALTER TABLE bot_queue ADD kind text NOT NULL DEFAULT 'pull_request', ADD PRIMARY KEY (bot, subject_id, kind);

ALTER TABLE bot_steps RENAME pull_request_id TO subject_id;
ALTER TABLE bot_steps ADD kind text NOT NULL DEFAULT 'pull_request', ADD PRIMARY KEY (bot, subject_id, kind, key),
  ADD FOREIGN KEY (bot, subject_id, kind) REFERENCES bot_queue ON DELETE CASCADE;

ALTER TABLE bot_queue ALTER kind DROP DEFAULT;
ALTER TABLE bot_steps ALTER kind DROP DEFAULT;
