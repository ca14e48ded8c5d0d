-- Up Migration

-- The dashboard's sessions that were ended before their cookies expire.
CREATE TABLE dashboard_logouts (
  session_id text PRIMARY KEY,
  ended_at timestamptz NOT NULL DEFAULT now()
);
