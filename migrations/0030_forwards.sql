-- Up Migration

ALTER TABLE forwards
  -- How its last post failed: `rejected` while others were taken, or `unanswered` at the end of its hold.
  ADD failure text,
  -- The place of its snapshot among its subject's. Empty if it has none, and null if that is not known.
  ADD version text COLLATE "C";

UPDATE forwards SET failure = 'rejected'
WHERE state = 'pending' AND last_result ~ '^answered' AND last_result !~ '^answered (429|50[234])';

-- Statistics that were taken while little was pending make any index of pending rows look free to scan whole.
-- So only forwards_due has the plain condition, and each of the others fits no query but its own.
DROP INDEX forwards_subject_pending, forwards_pull_request;
CREATE INDEX forwards_subject_pending ON forwards ((destination || ' ' || subject), received_at, received_sequence)
  WHERE state || '' = 'pending' AND subject IS NOT NULL;
CREATE INDEX forwards_pull_request ON forwards (pull_request_id) WHERE state || '' = 'pending' AND pull_request_id IS NOT NULL;
CREATE INDEX forwards_tried ON forwards (destination, owed_at) WHERE state || '' = 'pending' AND attempts > 0;
CREATE INDEX forwards_rejected ON forwards (destination, owed_at) WHERE state || '' = 'pending' AND failure = 'rejected';

-- A destination's rows add up to its numbers of forwards. Each statement adds one, so that none waits for another.
CREATE TABLE forward_counts (destination text NOT NULL, pending bigint NOT NULL, set_aside bigint NOT NULL);

INSERT INTO forward_counts SELECT destination, count(*), 0 FROM forwards WHERE state = 'pending' GROUP BY destination;
INSERT INTO forward_counts SELECT destination, 0, count(*) FROM forwards WHERE state = 'set_aside' GROUP BY destination;

CREATE FUNCTION forwards_count() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP <> 'DELETE' THEN
    INSERT INTO forward_counts SELECT destination, count(*) FILTER (WHERE state = 'pending'), count(*) FILTER (WHERE state = 'set_aside')
    FROM added WHERE state <> 'delivered' GROUP BY destination;
  END IF;
  IF TG_OP <> 'INSERT' THEN
    INSERT INTO forward_counts SELECT destination, -count(*) FILTER (WHERE state = 'pending'), -count(*) FILTER (WHERE state = 'set_aside')
    FROM removed WHERE state <> 'delivered' GROUP BY destination;
  END IF;
  IF FOUND AND random() < 0.02 AND pg_try_advisory_xact_lock(hashtext('hookwarden forward_counts')) THEN
    WITH folded AS (DELETE FROM forward_counts RETURNING *)
    INSERT INTO forward_counts SELECT destination, sum(pending), sum(set_aside) FROM folded GROUP BY destination;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON forwards REFERENCING NEW TABLE AS added EXECUTE FUNCTION forwards_count();
CREATE TRIGGER count_updated AFTER UPDATE ON forwards REFERENCING NEW TABLE AS added OLD TABLE AS removed EXECUTE FUNCTION forwards_count();
CREATE TRIGGER count_deleted AFTER DELETE ON forwards REFERENCING OLD TABLE AS removed EXECUTE FUNCTION forwards_count();
