-- When the app's triggers and foreign keys fire. Their twins sit on a table's stage, and each fires in one phase only.

CREATE OR REPLACE FUNCTION cow.in_phase(phase text) RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('cow.phase', true) = phase;

-- For UPDATE OF. Other commands assign nothing, and always pass.
CREATE OR REPLACE FUNCTION cow.assigns_any(columns text[]) RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('cow.assigned', true), '')::text[] && columns, true);

-- Counts the app's triggers and not ours. A deferred trigger runs outside any stage, at depth 1.
CREATE OR REPLACE FUNCTION cow.pg_trigger_depth() RETURNS integer
LANGUAGE sql STABLE
RETURN greatest(nullif(current_setting('cow.depth', true), '')::integer, least(pg_catalog.pg_trigger_depth(), 1));

-- Sets phase, assigned columns and depth, and returns what they were.
CREATE OR REPLACE FUNCTION cow.swap_phase(next text[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  previous text[] := ARRAY[current_setting('cow.phase', true), current_setting('cow.assigned', true), current_setting('cow.depth', true)];
BEGIN
  next := ARRAY[set_config('cow.phase', coalesce(next[1], ''), true), set_config('cow.assigned', coalesce(next[2], ''), true),
                set_config('cow.depth', coalesce(next[3], ''), true)];
  RETURN previous;
END $$;

-- The app's table or view for one of ours, whose name holds the original's oid.
CREATE OR REPLACE FUNCTION cow.original(relation oid, OUT oid oid, OUT schema name, OUT name name)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  address text[] := (pg_identify_object_as_address('pg_class'::regclass, relation, 0)).object_names;
BEGIN
  oid := CASE WHEN address[1] = 'cow_overlay' THEN substring(address[2] FROM '\$(\d+)[a-z_]*$')::oid ELSE relation END;
  address := (pg_identify_object_as_address('pg_class'::regclass, oid, 0)).object_names;
  schema := address[1];
  name := address[2];
END $$;

CREATE OR REPLACE FUNCTION cow.dequeue(of_level integer, of_phases text[], of_fire name = NULL, of_command text = NULL)
RETURNS SETOF cow.pending
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
  RETURN QUERY
  WITH taken AS (
    DELETE FROM cow.pending
    WHERE transaction_id = pg_current_xact_id() AND statement_at = statement_timestamp() AND level = of_level AND phase = ANY (of_phases)
      AND (of_fire IS NULL OR (fire = of_fire AND command = of_command))
    RETURNING *)
  SELECT * FROM taken ORDER BY written_at;
END $$;

CREATE OR REPLACE FUNCTION cow.enqueue(
  level integer, phase text, fire name, command text, assigned text[], change cow.row_change) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- However many cascades reach a table, its statement triggers fire once, after the last.
  IF phase = 'after statement' THEN
    PERFORM cow.dequeue(level, ARRAY[phase], fire, command);
  END IF;
  INSERT INTO cow.pending SELECT pg_current_xact_id(), level, phase, clock_timestamp(), fire, command, assigned, change,
    statement_timestamp()
  WHERE level IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION cow.fire(fire name, phase text, command text, assigned text[], changes cow.row_change[])
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE pg_catalog.format('SELECT FROM cow_overlay.%I($1, $2, $3, $4)', fire) USING phase, command, assigned, changes;
END $$;

-- Arguments: the command, and the function that fires the table's triggers.
CREATE OR REPLACE FUNCTION cow.before_statement() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM cow.fire(TG_ARGV[1], 'before statement', TG_ARGV[0], NULL, '{}');
  RETURN NULL;
END $$;

-- The same arguments, or none if the table has no statement triggers.
CREATE OR REPLACE FUNCTION cow.after_statement() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
  level integer := pg_catalog.pg_trigger_depth();
  item record;
  changes cow.row_change[];
  bytes integer := 0;
BEGIN
  IF TG_NARGS > 0 THEN
    PERFORM cow.enqueue(level, 'after statement', TG_ARGV[1], TG_ARGV[0], NULL, NULL);
  END IF;
  -- As in PostgreSQL, the rows of a cascade join the queue of the statement that caused it.
  LOOP
    FOR item IN
      SELECT *, (phase, fire, command, assigned) IS DISTINCT FROM
        (lead(phase) OVER (), lead(fire) OVER (), lead(command) OVER (), lead(assigned) OVER ()) AS ends_run
      FROM cow.dequeue(level, '{after row,after statement}')
    LOOP
      IF item.phase = 'after row' THEN
        -- Like rows pass through the stage together.
        changes := pg_catalog.array_append(changes, item.change);
        bytes := bytes + pg_catalog.pg_column_size(item.change);
        CONTINUE WHEN NOT item.ends_run AND bytes < 262144;
        PERFORM cow.fire(item.fire, item.phase, item.command, item.assigned, changes);
        changes := NULL;
        bytes := 0;
      ELSIF EXISTS (SELECT FROM cow.dequeue(level, '{after statement}', item.fire, item.command)) THEN
        PERFORM cow.enqueue(level, item.phase, item.fire, item.command, NULL, NULL);
      ELSE
        PERFORM cow.fire(item.fire, item.phase, item.command, NULL,
                         ARRAY(SELECT change FROM cow.dequeue(level, '{transition}', item.fire, item.command)));
      END IF;
    END LOOP;
    EXIT WHEN NOT FOUND;
  END LOOP;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION cow.pass_row() RETURNS trigger
LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
