-- Keeps cowproxy's own tables in shape.

-- A running proxy calls this every second.
CREATE OR REPLACE FUNCTION cow.tidy() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  grown regclass;
BEGIN
  -- A mark that every snapshot can see has done its job.
  DELETE FROM cow.marks WHERE age(xmin) > (SELECT max(age(backend_xmin)) FROM pg_stat_activity);

  -- Each transaction that writes adds the ledger up.
  IF (SELECT count(*) - count(DISTINCT session_id) FROM cow.usage) > 100 THEN
    WITH entries AS (DELETE FROM cow.usage WHERE ctid IN (SELECT ctid FROM cow.usage FOR UPDATE SKIP LOCKED) RETURNING *)
    INSERT INTO cow.usage SELECT id, sum(bytes) FROM entries JOIN cow.sessions ON id = session_id GROUP BY id;
  END IF;
  -- Autovacuum may take a minute, and until then every read would be planned as if its session were still small.
  FOR grown IN
    SELECT oid FROM cow.units JOIN pg_class ON relname = object_names[1] AND relnamespace = 'cow_overlay'::regnamespace
    WHERE replay IS NOT NULL AND CASE WHEN pg_stat_get_mod_since_analyze(oid) > 100 THEN
      -- ANALYZE discards every plan of the table, so it waits until the table has grown fourfold.
      pg_relation_size(oid) / current_setting('block_size')::integer > 4 * relpages END
  LOOP
    EXECUTE format('ANALYZE (SKIP_LOCKED) %s', grown);
  END LOOP;
END $$;


-- Plans for a changes table must not depend on what it holds now: one statement can add a million rows, and another
-- session's rows say nothing of them. So the planner gets no statistics of values, takes each session for a tenth of
-- the table, and never finds the table too small for its indexes, since tombstones of no session fill 16 pages.
CREATE OR REPLACE FUNCTION cow.steady_plans(changes regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s SET (fillfactor = 10), ALTER "cow$session" SET (n_distinct = 10), %s', changes, (
    SELECT string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ')
    FROM pg_attribute WHERE attrelid = changes AND attnum > 1));
  BEGIN
    -- Every column is given, since a domain's default is the app's code.
    EXECUTE format('INSERT INTO %s SELECT $1, %s FROM generate_series(1, 256)', changes, (
      SELECT string_agg(CASE attname WHEN 'cow$deleted' THEN 'true' ELSE 'NULL' END, ', ' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = changes AND attnum > 1))
    USING '00000000-0000-0000-0000-000000000000'::uuid;
  -- A column's domain rejects NULL.
  EXCEPTION WHEN not_null_violation OR check_violation THEN
  END;
  -- Room on the page lets a row that is written again stay out of the indexes.
  EXECUTE format('ALTER TABLE %1$s SET (fillfactor = 80); ANALYZE %1$s', changes);
END $$;


-- pg_dump stops at a table that it may not read. So whoever could dump the database, as the owner of all its tables or
-- as a reader of all who writes none, may read cowproxy's tables too. No other role may.
CREATE OR REPLACE FUNCTION cow.open_to_backups() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ours text := (SELECT own_schemas FROM cow.installation);
  statement text;
BEGIN
  -- Of two GRANTs on one table at once, one fails.
  PERFORM pg_advisory_xact_lock(1668249410, 1);
  FOR statement IN
    WITH relations AS MATERIALIZED (
      SELECT c.oid, relkind, relowner, relacl, relrowsecurity, nspname, nspname ~ ours AS is_ours
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'S') AND nspname !~ '^(pg_|information_schema$)'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype = 'e')
    ), dumpers AS (
      SELECT r.oid FROM pg_roles r
      WHERE rolcanlogin AND NOT pg_has_role(r.oid, 'pg_read_all_data', 'USAGE') AND EXISTS (SELECT FROM relations WHERE NOT is_ours)
        AND NOT EXISTS (SELECT FROM relations c WHERE NOT is_ours AND NOT pg_has_role(r.oid, relowner, 'USAGE') AND (
          NOT has_table_privilege(r.oid, c.oid, 'SELECT') OR relkind <> 'S' AND has_table_privilege(r.oid, c.oid, 'INSERT, UPDATE, DELETE')))
    ), wanted AS (
      SELECT c.oid, r.oid AS role FROM relations c, dumpers r WHERE is_ours AND relowner <> r.oid
    ), granted AS (
      SELECT oid, grantee AS role FROM relations, aclexplode(relacl)
      WHERE is_ours AND privilege_type = 'SELECT' AND grantee NOT IN (0, relowner))
    SELECT format('GRANT SELECT ON %s TO %s', oid::regclass, role::regrole) FROM (TABLE wanted EXCEPT TABLE granted) missing
    UNION ALL
    SELECT format('REVOKE SELECT ON %s FROM %s', oid::regclass, role::regrole) FROM (TABLE granted EXCEPT TABLE wanted) surplus
    UNION ALL
    -- The job queue comes with row-level security, at which pg_dump stops too. Nobody has privileges on it anyway.
    SELECT format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY; SELECT cow.revoke_all(%1$L); GRANT USAGE ON SCHEMA %I TO PUBLIC', oid::regclass, nspname)
    FROM relations WHERE is_ours AND relrowsecurity
  LOOP
    EXECUTE statement;
  END LOOP;
END $$;

-- Gives a new table of ours the readers that the function above has given the journal.
CREATE OR REPLACE FUNCTION cow.share_with_backups(relation regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  roles text := (
    SELECT string_agg(grantee::regrole::text, ', ') FROM pg_class, aclexplode(relacl)
    WHERE oid = 'cow.journal'::regclass AND privilege_type = 'SELECT' AND grantee NOT IN (0, relowner));
BEGIN
  IF roles IS NOT NULL THEN
    EXECUTE format('GRANT SELECT ON %s TO %s', relation, roles);
  END IF;
END $$;
