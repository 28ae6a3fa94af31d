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
  -- The table, or the root of a partitioned one. As a regclass it survives a dump and restore.
  relation regclass,
  -- The same as a number. After a restore the two differ, and the column numbers no longer mean anything.
  relation_oid oid,
  -- A Shape, as src/scoring/recording.ts defines it.
  shape jsonb NOT NULL,
  -- The attnum of each column, by which a renamed column is recognised.
  column_numbers smallint[] NOT NULL
);

-- Every label that an enum's value has had, so that journalled text can follow a renamed one.
CREATE TABLE cow.enum_labels (value oid, label text, PRIMARY KEY (label, value));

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

-- A unit is a group of generated objects that is created and dropped as one.
CREATE TABLE cow.units (
  key text PRIMARY KEY,
  -- Of the SQL that created it. A unit whose SQL would be different today is stale.
  digest text NOT NULL,
  schema_name name NOT NULL,
  object_names name[] NOT NULL,
  depends_on text[] NOT NULL,
  -- For a changes table: the shapes whose rows it holds, and the statement that fills it for the session in $1.
  shape_ids integer[],
  replay text,
  -- The app's relations, and its other objects, whose migration this unit would block.
  blocked_relations text[] NOT NULL DEFAULT '{}',
  blocked_objects text[] NOT NULL DEFAULT '{}'
);

CREATE INDEX units_by_shape ON cow.units USING gin (shape_ids) WITH (fastupdate = off);

-- The tables below matter only to open transactions, so a crash may empty them.

CREATE TYPE cow.row_change AS (before text[], after text[]);

-- What has to happen when a statement ends: AFTER triggers and foreign keys.
CREATE UNLOGGED TABLE cow.pending (
  transaction_id xid8 NOT NULL,
  -- The trigger depth of the statement's own row triggers.
  level integer NOT NULL,
  phase text NOT NULL,
  written_at timestamptz NOT NULL,
  -- The function that passes rows through the table's stage.
  fire name NOT NULL,
  command text NOT NULL,
  assigned text[],
  change cow.row_change
);

CREATE INDEX pending_by_statement ON cow.pending (transaction_id, level, phase);

-- Row locks and marks are boxes, which conflict if they overlap. See runtime/2-locks.sql.
CREATE UNLOGGED TABLE cow.row_locks (area box NOT NULL, EXCLUDE USING gist (area WITH &&));
CREATE UNLOGGED TABLE cow.marks (area box NOT NULL, EXCLUDE USING gist (area WITH &&));
