-- Up Migration

-- When each cron task first appeared in the project's file, by its id.
ALTER TABLE projects ADD cron_since jsonb NOT NULL DEFAULT '{}';
