-- What the sidecar keeps beside the journal. None of it is needed to read a session or to compute its score.

ALTER TABLE cow.sessions
  -- The truth against which the worker scores the session. A name, so that a truth can be recorded again.
  ADD COLUMN truth text,
  -- Exempt from the time to live.
  ADD COLUMN kept boolean NOT NULL DEFAULT false,
  -- Set in a session named NAME@N, which shows the session NAME as of its operation N.
  ADD COLUMN snapshot_of uuid;

CREATE INDEX sessions_by_source ON cow.sessions (snapshot_of) WHERE snapshot_of IS NOT NULL;
CREATE INDEX sessions_by_truth ON cow.sessions (truth) WHERE truth IS NOT NULL;

-- Apart from cow.sessions, because it changes all the time and a session's writers read that table.
CREATE TABLE cow.activity (
  session_id uuid PRIMARY KEY REFERENCES cow.sessions ON DELETE CASCADE,
  used_at timestamptz NOT NULL DEFAULT now(),
  recorded_statements integer NOT NULL DEFAULT 0
);

-- What proxies saw. An operation that spans several batches or proxies has a row for each.
CREATE TABLE cow.operations (
  session_id uuid NOT NULL REFERENCES cow.sessions ON DELETE CASCADE,
  operation_id uuid NOT NULL,
  label text,
  started_at timestamptz NOT NULL,
  -- A JSON array of Statement, as src/scoring/recording.ts defines it. Text, because PostgreSQL's JSON functions
  -- reject the NUL that a parameter may hold.
  statements text NOT NULL,
  omitted_statements integer NOT NULL,
  -- Holds the place of an operation whose writes have since been undone or promoted.
  first_write_at timestamptz
);

CREATE INDEX operations_in_order ON cow.operations (session_id, started_at);

-- A session's operations. The journal alone orders those that wrote, so no score depends on what a proxy recorded.
CREATE FUNCTION cow.numbered_operations(session uuid)
RETURNS TABLE (number integer, id uuid, label text, started_at timestamptz, writes integer) LANGUAGE sql STABLE AS $$
  SELECT row_number() OVER (ORDER BY coalesce(min(first_write_at), min(started_at)), operation_id)::integer, operation_id,
         min(label), least(min(started_at), min(first_write_at)), sum(writes)::integer
  FROM (
    SELECT operation_id, label, started_at, first_write_at, 0 AS writes FROM cow.operations WHERE session_id = session
    UNION ALL
    SELECT operation_id, label, NULL, written_at, 1 FROM cow.journal WHERE session_id = session AND NOT inherited
  ) traces
  GROUP BY operation_id
$$;

-- The worker's latest verdict on each session that has a truth.
CREATE TABLE cow.scores (
  session_id uuid PRIMARY KEY REFERENCES cow.sessions ON DELETE CASCADE,
  -- cow.journal_mark of the session and of its truth, as they were scored.
  marks text NOT NULL,
  scored_at timestamptz NOT NULL,
  summary jsonb,
  failure text,
  CHECK ((summary IS NULL) <> (failure IS NULL))
);

-- Changes whenever a session's journal does.
CREATE FUNCTION cow.journal_mark(session uuid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT concat(count(*), '@', extract(epoch FROM max(written_at))) FROM cow.journal WHERE session_id = session
$$;

-- Keeps the microseconds, and reads the same under any DateStyle and TimeZone.
CREATE FUNCTION cow.iso_time(instant timestamptz) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
$$;

-- Counts the changes that make a proxy's cached bindings wrong. See src/store/epoch.ts.
CREATE TABLE cow.epoch (number integer NOT NULL);
INSERT INTO cow.epoch VALUES (0);

CREATE FUNCTION cow.advance_epoch() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE cow.epoch SET number = number + 1;
  NOTIFY cow_epoch;
  RETURN NULL;
END
$$;

-- Deferred, so that the one row of cow.epoch is locked only for the moment of the commit.
CREATE CONSTRAINT TRIGGER advance_epoch AFTER UPDATE OR DELETE ON cow.lanes
  INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION cow.advance_epoch();
CREATE CONSTRAINT TRIGGER advance_epoch AFTER UPDATE OF outdated OR DELETE ON cow.sessions
  INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION cow.advance_epoch();
