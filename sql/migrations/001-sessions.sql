-- Sessions, lanes and the journal.

CREATE TABLE cow.sessions (
  -- The id doubles as the token that binds a connection, so it is never shown to a user.
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  name text NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  -- A sealed session takes no more writes.
  sealed_at timestamptz,
  -- Why the session's rows no longer fit production's schema. It can be scored, but not bound.
  outdated text
);

CREATE TABLE cow.lanes (
  name text PRIMARY KEY,
  -- A name and not an id, so that a lane outlives a discarded session.
  session_name text NOT NULL,
  operation_id uuid,
  label text,
  CHECK ((operation_id IS NULL) = (label IS NULL))
);

-- What a table looked like when a row was journalled, so that a session stays scorable after a migration.
CREATE TABLE cow.shapes (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- The table that held the row, which may be a partition. As a regclass it survives a dump and restore.
  relation regclass,
  -- A Shape, as src/scoring/recording.ts defines it.
  shape jsonb NOT NULL,
  -- The attnum of each column, by which a renamed column is recognised.
  column_numbers smallint[] NOT NULL
);

CREATE TABLE cow.journal (
  session_id uuid NOT NULL,
  operation_id uuid NOT NULL,
  -- Orders the session's writes. A row's writes always get increasing times, even if the clock steps back.
  written_at timestamptz NOT NULL,
  transaction_id xid8 NOT NULL,
  shape_id integer NOT NULL,
  -- Came with a fork: part of the session's state, but not of its score.
  inherited boolean NOT NULL DEFAULT false,
  label text,
  -- Each column cast to text, in the shape's order. An insert has no "before" and a delete no "after".
  before text[],
  after text[]
);

CREATE INDEX journal_in_order ON cow.journal (session_id, written_at);
