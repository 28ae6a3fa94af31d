-- What rewritten statements and twins call.

CREATE OR REPLACE FUNCTION cow.keep_first(anyelement, anyelement) RETURNS anyelement
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS 'SELECT $1';

-- PostgreSQL has its own only from version 16.
CREATE OR REPLACE AGGREGATE cow.any_value(anyelement) (SFUNC = cow.keep_first, STYPE = anyelement, PARALLEL = SAFE);

-- Not truly IMMUTABLE: the label lets the planner drop the policies of other roles, whose functions the caller may have
-- no right to execute. A plan that reads a table with row-level security is made again when the role changes.
CREATE OR REPLACE FUNCTION cow.policy_applies(relation oid, roles name[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN row_security_active(relation) AND (roles = '{}' OR EXISTS (SELECT FROM unnest(roles) AS role WHERE pg_has_role(role, 'USAGE')));
END $$;

-- Only its cost matters: see src/overlay/generate/table/merged.ts.
CREATE OR REPLACE FUNCTION cow.costly(uuid) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000 AS 'BEGIN RETURN true; END';

-- The prefix and the tag are those of src/rewrite/utility/notify.ts.
CREATE OR REPLACE FUNCTION cow.pg_notify(channel text, payload text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_notify('cow$' || nullif(channel, ''),
                    concat(left(encode(sha256(current_setting('cow.token')::bytea), 'hex'), 12), payload));
END $$;

-- For a name that is only known at run time. The rewriter checks the others, in src/rewrite/expressions/set.ts.
CREATE OR REPLACE FUNCTION cow.set_config(name text, value text, is_local boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  IF name ~* '^(session_replication_role$|cow\.(?!session$|lane$|operation$))' THEN
    RAISE feature_not_supported USING
      MESSAGE = pg_catalog.format('cannot set %s in a cowproxy session', name),
      HINT = 'The setting keeps writes inside the session.';
  END IF;
  RETURN pg_catalog.set_config(name, value, is_local);
END $$;

-- Asks the planner which indexes a conflict target means. Nothing is executed, and the rollback frees the table's lock.
CREATE OR REPLACE FUNCTION cow.arbiters(relation regclass, conflict_target text) RETURNS oid[]
LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  BEGIN
    EXECUTE pg_catalog.format('EXPLAIN (FORMAT JSON) INSERT INTO %s SELECT ON CONFLICT %s DO NOTHING', relation, conflict_target)
    INTO plan;
    RAISE SQLSTATE 'CW000';
  EXCEPTION WHEN SQLSTATE 'CW000' THEN
  END;
  RETURN ARRAY(
    SELECT coalesce(pg_catalog.pg_partition_root(indexrelid)::oid, indexrelid)
    FROM pg_catalog.pg_index JOIN pg_catalog.pg_class ON oid = indexrelid
    WHERE indrelid = relation AND plan #> '{0,Plan,Conflict Arbiter Indexes}' ? relname);
END $$;

-- MERGE's values get an explicit cast, which allows more than assignment does. Both values here are NULLs that only
-- carry a type, so the planner runs this once.
CREATE OR REPLACE FUNCTION cow.require_assignable(value anyelement, target anycompatible, column_name text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  source_type oid := pg_typeof(value);
  target_type oid := pg_typeof(target);
BEGIN
  -- An array is cast element by element.
  IF (SELECT bool_and(typcategory = 'A') FROM pg_type WHERE oid IN (source_type, target_type)) THEN
    SELECT source.typelem, goal.typelem INTO source_type, target_type
    FROM pg_type source, pg_type goal WHERE source.oid = source_type AND goal.oid = target_type;
  END IF;
  -- With no cast of their own, only an explicit one reads a string as another type.
  IF (SELECT coalesce(castcontext = 'e', source.typcategory = 'S' AND goal.typcategory <> 'S')
      FROM pg_type source CROSS JOIN pg_type goal LEFT JOIN pg_cast ON (castsource, casttarget) = (source.oid, goal.oid)
      WHERE source.oid = source_type AND goal.oid = target_type) THEN
    RAISE datatype_mismatch USING HINT = 'You will need to rewrite or cast the expression.',
      MESSAGE = format('column "%s" is of type %s but expression is of type %s', column_name, pg_typeof(target), pg_typeof(value));
  END IF;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION cow.note_position(cursor_name text, relation oid, key text[], result record) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN set_config('cow.cursor_' || md5(cursor_name || ' ' || relation), key::text, true) IS NOT NULL;
END $$;

-- Moving by no rows tells whether the cursor is on one, even if it cannot scroll, and fails if it is closed.
CREATE OR REPLACE FUNCTION cow.require_positioned(portal refcursor) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  MOVE FORWARD 0 FROM portal;
  IF NOT FOUND THEN
    RAISE invalid_cursor_state USING MESSAGE = format('cursor "%s" is not positioned on a row', portal);
  END IF;
  RETURN true;
END $$;

-- One part of the key of a cursor's current row, in the type of `example`.
CREATE OR REPLACE FUNCTION cow.position(cursor_name text, relation oid, part integer, example anyelement) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
DECLARE
  key text[] := nullif(current_setting('cow.cursor_' || md5(cursor_name || ' ' || relation), true), '');
BEGIN
  IF key IS NULL THEN
    RAISE feature_not_supported USING
      MESSAGE = format('cannot tell the current row of cursor "%s" in a cowproxy session', cursor_name),
      HINT = 'Declare the cursor FOR UPDATE.';
  END IF;
  RETURN key[part];
END $$;

-- SQL that is built at run time cannot be rewritten, so it may not even mention anything that would need rewriting.
CREATE OR REPLACE FUNCTION cow.checked_sql(statement text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  draw constant text := '(?<![\w."])(pg_catalog\.)?nextval\s*\(';
  culprit text := (
    SELECT (regexp_match(regexp_replace(statement, draw, '(', 'gi'), unsafe_dynamic_sql, 'i'))[1] FROM cow.installation);
BEGIN
  IF culprit IS NOT NULL THEN
    RAISE feature_not_supported USING
      MESSAGE = format('cannot run dynamic SQL that mentions "%s" in a cowproxy session', culprit),
      HINT = 'Write it as a static statement, which cowproxy can rewrite.';
  END IF;
  RETURN regexp_replace(statement, draw, 'cow.nextval(', 'gi');
END $$;

-- Unless it has one of the forms that were rewritten beforehand: see src/rewrite/routines/dynamic-sql.ts.
CREATE OR REPLACE FUNCTION cow.rewritten_sql(statement text, patterns text[], rewritten text[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  holes text[];
BEGIN
  FOR form IN 1 .. cardinality(patterns) LOOP
    holes := regexp_match(statement COLLATE "C", patterns[form]);
    IF holes IS NOT NULL THEN
      RETURN format(rewritten[form], VARIADIC holes);
    END IF;
  END LOOP;
  RETURN cow.checked_sql(statement);
END $$;

-- A twin's names were resolved when it was built, but the original's depend on the caller.
CREATE OR REPLACE FUNCTION cow.require_meaning(name text, meaning oid) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
  IF pg_catalog.to_regclass(name) <> meaning THEN
    RAISE feature_not_supported USING
      MESSAGE = pg_catalog.format('cannot call a routine in which %s depends on the caller''s search path in a cowproxy session', name),
      HINT = 'Qualify the name with its schema, or give the routine a search path of its own.';
  END IF;
  RETURN true;
END $$;

-- A value as PostgreSQL prints it in the detail of an error.
CREATE OR REPLACE FUNCTION cow.shown(value anyelement, max_length integer = NULL) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN pg_catalog.num_nulls(value) = 1 THEN 'null'
              WHEN pg_catalog.length(pg_catalog.concat(value)) > max_length THEN pg_catalog.left(pg_catalog.concat(value), max_length) || '...'
              ELSE pg_catalog.concat(value) END
$$;

-- Raises a constraint violation with the fields that PostgreSQL sets, since drivers and ORMs read them.
CREATE OR REPLACE FUNCTION cow.violate(
  code text, relation oid, constraint_name text, column_name text, message text, detail text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- A variable would otherwise take the collation of the values in the detail.
  client name COLLATE "C" := coalesce(nullif(current_setting('role'), 'none'), session_user);
  may_see_values boolean := (
    SELECT has_table_privilege(client, coalesce(pg_partition_root(relation), relation), 'SELECT')
      AND (NOT relrowsecurity OR rolsuper OR rolbypassrls OR (pg_has_role(client, relowner, 'USAGE') AND NOT relforcerowsecurity))
    FROM pg_class, pg_roles WHERE pg_class.oid = relation AND rolname = client);
BEGIN
  -- RAISE takes no NULL, so the proxy drops the fields that are empty.
  RAISE USING ERRCODE = code, MESSAGE = message, DETAIL = CASE WHEN may_see_values THEN detail ELSE '' END,
    SCHEMA = (cow.original(relation)).schema, TABLE = (cow.original(relation)).name,
    CONSTRAINT = coalesce(constraint_name, ''), COLUMN = coalesce(column_name, '');
END $$;
