-- storage 1001

CREATE TABLE "cow_overlay"."issues$1001_changes" ( -- layout 0
  "cow$session" uuid NOT NULL,
  "cow$version" timestamptz,
  "cow$transaction" xid8,
  "cow$deleted" boolean NOT NULL,
  "id" integer,
  "title" text,
  "parent_id" integer
);

SELECT cow.revoke_all('"cow_overlay"."issues$1001_changes"');

SELECT cow.share_with_backups('"cow_overlay"."issues$1001_changes"');

ALTER TABLE "cow_overlay"."issues$1001_changes" OWNER TO "postgres";

CREATE UNIQUE INDEX "issues_pkey$1002" ON "cow_overlay"."issues$1001_changes" ("cow$session", "id");

CREATE UNIQUE INDEX "issues_title_key$1003" ON "cow_overlay"."issues$1001_changes" ("cow$session", "title" COLLATE "default") WHERE NOT "cow$deleted";

SELECT cow.steady_plans('"cow_overlay"."issues$1001_changes"');

-- reads 1001

CREATE FUNCTION "cow_overlay"."issues$1001_base"() RETURNS SETOF record
LANGUAGE sql STABLE PARALLEL SAFE AS $cow$
-- Production's rows, with the caller's rights. The planner inlines it, and no migration trips over it.
  SELECT "id", "title", "parent_id", ctid, xmin, xmax, tableoid, cow.require_layout('"public"."issues"'::regclass, false, '0') AS "cow$base" FROM ONLY "public"."issues"
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_base" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_base" TO PUBLIC;

CREATE VIEW "cow_overlay"."issues$1001" ("id", "title", "parent_id") AS
  SELECT "id", "title", "parent_id"
  FROM (
    SELECT "id", "title", "parent_id", "cow$base", current_setting('cow.token')::uuid AS "cow$session", false AS "cow$deleted" FROM "cow_overlay"."issues$1001_base"() AS base ("id" integer, "title" text, "parent_id" integer, ctid tid, xmin xid, xmax xid, tableoid oid, "cow$base" boolean)
    UNION ALL
    SELECT "id", "title", "parent_id", false, "cow$session", "cow$deleted" FROM "cow_overlay"."issues$1001_changes"
  ) AS merged
  WHERE CASE WHEN "cow$base" THEN NULLIF(EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = (SELECT current_setting('cow.token')::uuid) AND written."id" OPERATOR(pg_catalog.=) merged."id" AND (written."id" IS NOT NULL OR cow.costly(written."cow$session"))), true) IS NOT NULL ELSE NOT "cow$deleted" AND CASE WHEN "cow$session" = (SELECT current_setting('cow.token')::uuid) THEN 1 END IS NOT NULL END
    AND "cow$session" = (SELECT current_setting('cow.token')::uuid);

SELECT cow.revoke_all('"cow_overlay"."issues$1001"');

ALTER TABLE "cow_overlay"."issues$1001" OWNER TO "postgres";

CREATE VIEW "cow_overlay"."issues$1001_page" ("id", "title", "parent_id") AS
  SELECT "id", "title", "parent_id"
  FROM (
    SELECT "id", "title", "parent_id", "cow$base", current_setting('cow.token')::uuid AS "cow$session", false AS "cow$deleted" FROM "cow_overlay"."issues$1001_base"() AS base ("id" integer, "title" text, "parent_id" integer, ctid tid, xmin xid, xmax xid, tableoid oid, "cow$base" boolean)
    UNION ALL
    SELECT "id", "title", "parent_id", false, "cow$session", "cow$deleted" FROM "cow_overlay"."issues$1001_changes"
  ) AS merged
  WHERE CASE WHEN "cow$base" THEN NULLIF(EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = (SELECT current_setting('cow.token')::uuid) AND written."id" OPERATOR(pg_catalog.=) merged."id" OFFSET 0), true) IS NOT NULL ELSE NOT "cow$deleted" AND CASE WHEN "cow$session" = (SELECT current_setting('cow.token')::uuid) THEN 1 END IS NOT NULL END
    AND "cow$session" = (SELECT current_setting('cow.token')::uuid);

SELECT cow.revoke_all('"cow_overlay"."issues$1001_page"');

ALTER TABLE "cow_overlay"."issues$1001_page" OWNER TO "postgres";

CREATE VIEW "cow_overlay"."issues$1001_lookup" ("id", "title", "parent_id") AS
  SELECT "id", "title", "parent_id"
  FROM (
    SELECT "id", "title", "parent_id", "cow$base", NULL::uuid AS "cow$session", false AS "cow$deleted" FROM "cow_overlay"."issues$1001_base"() AS base ("id" integer, "title" text, "parent_id" integer, ctid tid, xmin xid, xmax xid, tableoid oid, "cow$base" boolean)
    UNION ALL
    SELECT "id", "title", "parent_id", false, "cow$session", "cow$deleted" FROM "cow_overlay"."issues$1001_changes"
  ) AS merged
  WHERE CASE WHEN "cow$base" THEN NULLIF(EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = (SELECT current_setting('cow.token')::uuid) AND written."id" OPERATOR(pg_catalog.=) merged."id" OFFSET 0), true) IS NOT NULL ELSE NOT "cow$deleted" END
    AND ("cow$base" OR "cow$session" = (SELECT current_setting('cow.token')::uuid));

SELECT cow.revoke_all('"cow_overlay"."issues$1001_lookup"');

ALTER TABLE "cow_overlay"."issues$1001_lookup" OWNER TO "postgres";

CREATE VIEW "cow_overlay"."issues$1001_rows" ("id", "title", "parent_id", "cow$key1", "cow$version", ctid, xmin, xmax, tableoid, "cow$update", "cow$delete", "cow$moved") AS
  SELECT "id", "title", "parent_id", "id"::integer, "cow$version", ctid, xmin, xmax, tableoid, NULL::text[], NULL::boolean, false
  FROM (
    SELECT "id", "title", "parent_id", "cow$base", NULL::uuid AS "cow$session", false AS "cow$deleted", NULL::timestamptz AS "cow$version", ctid, xmin, xmax, tableoid FROM "cow_overlay"."issues$1001_base"() AS base ("id" integer, "title" text, "parent_id" integer, ctid tid, xmin xid, xmax xid, tableoid oid, "cow$base" boolean)
    UNION ALL
    SELECT "id", "title", "parent_id", false, "cow$session", "cow$deleted", "cow$version", replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, 1001::oid FROM "cow_overlay"."issues$1001_changes"
  ) AS merged
  WHERE CASE WHEN "cow$base" THEN NULLIF(EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = (SELECT current_setting('cow.token')::uuid) AND written."id" OPERATOR(pg_catalog.=) merged."id" OFFSET 0), true) IS NOT NULL ELSE NOT "cow$deleted" END
    AND ("cow$base" OR "cow$session" = (SELECT current_setting('cow.token')::uuid));

SELECT cow.revoke_all('"cow_overlay"."issues$1001_rows"');

ALTER TABLE "cow_overlay"."issues$1001_rows" OWNER TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_page" TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_lookup" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_typed"(anyelement) RETURNS SETOF anyelement
LANGUAGE sql STABLE PARALLEL SAFE AS $cow$
-- The session's rows, with the row type of the argument.
  SELECT "id", "title", "parent_id" FROM "cow_overlay"."issues$1001"
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_typed" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_typed" TO PUBLIC;

GRANT INSERT ON "cow_overlay"."issues$1001" TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001" TO "postgres";

GRANT INSERT ON "cow_overlay"."issues$1001_rows" TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_rows" TO "postgres";

GRANT SELECT ("cow$key1", "cow$version") ON "cow_overlay"."issues$1001_rows" TO "postgres";

GRANT UPDATE ("cow$delete", "cow$moved") ON "cow_overlay"."issues$1001_rows" TO "postgres";

GRANT UPDATE ("id", "title", "parent_id", "cow$update", "cow$moved") ON "cow_overlay"."issues$1001_rows" TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_rows" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_acquire"(integer, cow$seen timestamptz, cow$strength text, cow$wait text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Locks a row against the other connections of the session, and says which version it found.
#variable_conflict use_column
DECLARE
  cow$token uuid := current_setting('cow.token')::uuid;
  cow$found text;
BEGIN
  IF cow$wait <> 'wait' OR cow$strength IS NULL THEN
    IF cow$strength IS NULL THEN
      RETURN 'seen';
    END IF;
    DECLARE cow$patience text := current_setting('lock_timeout');
    BEGIN
      PERFORM set_config('lock_timeout', '2ms', true);
      cow$found := "cow_overlay"."issues$1001_acquire"($1, cow$seen, cow$strength, 'wait');
      PERFORM set_config('lock_timeout', cow$patience, true);
      RETURN cow$found;
    EXCEPTION WHEN lock_not_available THEN
      IF cow$wait = 'skip locked' THEN
        RETURN 'busy';
      END IF;
      RAISE lock_not_available USING MESSAGE = 'could not obtain lock on row in relation "issues"';
    END;
  END IF;
  IF cow$strength IN ('no key update', 'update') THEN
    IF pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, 1001)) IS NULL THEN END IF;
  END IF;
  IF cow$strength = 'no key update' AND cow$seen IS NOT NULL THEN
    SELECT CASE WHEN "cow$version" = cow$seen THEN 'seen' WHEN "cow$transaction" = pg_current_xact_id() THEN 'own'
      WHEN "cow$deleted" THEN 'gone' ELSE 'moved' END
    INTO cow$found FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) $1 FOR NO KEY UPDATE;
  ELSE
    IF cow$strength <> 'writers' THEN
      IF cow.lock_row(hash_record_extended(ROW($1), cow.session_lock_key(cow$token, 1001)), cow$strength) IS NULL THEN END IF;
    END IF;
    IF cow$strength = 'writers' OR (cow$strength <> 'key share' AND NOT starts_with(current_setting('transaction_isolation'), 'read')) THEN
      DECLARE cow$probe "cow_overlay"."issues$1001_changes";
      BEGIN
        cow$probe."cow$session" := cow$token; cow$probe."cow$deleted" := true;
        cow$probe."id" := $1;
        INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$probe.*) ON CONFLICT DO NOTHING;
        RAISE SQLSTATE 'CW000';
      EXCEPTION WHEN SQLSTATE 'CW000' THEN
      END;
    END IF;
    IF cow$strength IN ('no key update', 'update') THEN
      SELECT CASE WHEN "cow$version" = cow$seen THEN 'seen' WHEN "cow$transaction" = pg_current_xact_id() THEN 'own'
        WHEN "cow$deleted" THEN 'gone' ELSE 'moved' END
      INTO cow$found FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) $1 FOR NO KEY UPDATE;
    ELSIF cow$strength = 'share' THEN
      SELECT CASE WHEN "cow$version" = cow$seen THEN 'seen' WHEN "cow$transaction" = pg_current_xact_id() THEN 'own'
        WHEN "cow$deleted" THEN 'gone' ELSE 'moved' END
      INTO cow$found FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) $1 FOR SHARE;
    ELSE
      SELECT CASE WHEN "cow$version" = cow$seen THEN 'seen' WHEN "cow$transaction" = pg_current_xact_id() THEN 'own'
        WHEN "cow$deleted" THEN 'gone' ELSE 'moved' END
      INTO cow$found FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) $1;
    END IF;
  END IF;
  IF cow$found = 'gone' THEN
    IF cow.was_rekeyed(hash_record_extended(ROW($1), cow.session_lock_key(cow$token, 1001)), cow$seen) THEN
      RETURN 'rekeyed';
    END IF;
  END IF;
  RETURN coalesce(cow$found, CASE WHEN cow$seen IS NULL THEN 'seen' ELSE 'gone' END);
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_acquire" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_acquire" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_acquire" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_latest"(integer) RETURNS "cow_overlay"."issues$1001_rows"
LANGUAGE plpgsql AS $cow$
-- The session's latest version of a row, for a statement that has waited for it.
#variable_conflict use_column
BEGIN
  RETURN (SELECT COALESCE(latest.*) FROM "cow_overlay"."issues$1001_rows" AS latest WHERE latest."cow$key1" OPERATOR(pg_catalog.=) $1 AND latest."cow$version" IS NOT NULL);
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_latest" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_latest" TO PUBLIC;

ALTER VIEW "cow_overlay"."issues$1001" ALTER "id" SET DEFAULT "cow"."nextval"('public.issues_id_seq'::text);

ALTER VIEW "cow_overlay"."issues$1001_rows" ALTER "id" SET DEFAULT "cow"."nextval"('public.issues_id_seq'::text);

-- writes 1001

CREATE VIEW "cow_overlay"."issues$1001_journal" AS SELECT session_id, operation_id, label, written_at, transaction_id, shape_id, before, after FROM cow.journal;

SELECT cow.revoke_all('"cow_overlay"."issues$1001_journal"');

GRANT INSERT ON "cow_overlay"."issues$1001_journal" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_failing_row"(anyelement) RETURNS text
LANGUAGE plpgsql AS $cow$
-- The detail of an error about a row, as PostgreSQL words it.
#variable_conflict use_column
BEGIN
  RETURN 'Failing row contains (' || array_to_string(ARRAY[cow.shown($1."id", 64), cow.shown($1."title", 64), cow.shown($1."parent_id", 64)]::text[], ', ') || ').';
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_failing_row" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_failing_row" TO PUBLIC;

CREATE UNLOGGED TABLE "cow_overlay"."issues$1001_stage" ("id" integer, "title" text, "parent_id" integer);

SELECT cow.revoke_all('"cow_overlay"."issues$1001_stage"');

SELECT cow.share_with_backups('"cow_overlay"."issues$1001_stage"');

ALTER TABLE "cow_overlay"."issues$1001_stage" OWNER TO "postgres";

GRANT SELECT, INSERT, UPDATE, DELETE ON "cow_overlay"."issues$1001_stage" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_fire"(cow$phase text, cow$command text, cow$assigned text[], cow$changes cow.row_change[]) RETURNS SETOF "cow_overlay"."issues$1001_stage"
LANGUAGE plpgsql SET enable_seqscan = off AS $cow$
-- Passes rows through the stage, where the twins of the triggers of one phase fire.
#variable_conflict use_column
DECLARE
  cow$depth integer := coalesce(nullif(current_setting('cow.depth', true), '')::integer, 0) + 1;
  cow$outer text[] := cow.swap_phase(NULL);
  cow$seeded tid[];
  cow$left tid[];
  cow$passed record;
BEGIN
  IF cow$command <> 'INSERT' THEN
    WITH seeded AS (INSERT INTO "cow_overlay"."issues$1001_stage" AS cow$staged SELECT change.before[1]::integer, change.before[2]::text, change.before[3]::integer FROM unnest(cow$changes) AS change RETURNING ctid) SELECT array_agg(ctid) INTO cow$seeded FROM seeded;
  END IF;
  IF cow$phase = 'after row' AND cow$command = 'INSERT' AND cardinality(cow$changes) > 1 THEN
    cow$changes := ARRAY(SELECT ROW(before, after)::cow.row_change FROM unnest(cow$changes) WITH ORDINALITY AS change WHERE ordinality IN (SELECT min(ordinality) FROM unnest(cow$changes) WITH ORDINALITY AS change GROUP BY change.after[3] COLLATE "C") ORDER BY ordinality);
  END IF;
  PERFORM cow.swap_phase(ARRAY[cow$phase, cow$assigned::text, cow$depth::text]);
  IF cow$command = 'INSERT' THEN
    FOR cow$passed IN INSERT INTO "cow_overlay"."issues$1001_stage" AS cow$staged SELECT change.after[1]::integer, change.after[2]::text, change.after[3]::integer FROM unnest(cow$changes) AS change RETURNING cow$staged.ctid AS tid, cow$staged AS fields LOOP
      cow$left := cow$left || cow$passed.tid;
      RETURN NEXT cow$passed.fields;
    END LOOP;
  ELSIF cow$command = 'UPDATE' THEN
    FOR cow$passed IN UPDATE "cow_overlay"."issues$1001_stage" AS cow$staged SET ("id", "title", "parent_id") = ROW(change.after[1]::integer, change.after[2]::text, change.after[3]::integer) FROM unnest(cow$changes) WITH ORDINALITY AS change WHERE cow$staged.ctid = cow$seeded[change.ordinality] RETURNING cow$staged.ctid AS tid, cow$staged AS fields LOOP
      cow$left := cow$left || cow$passed.tid;
      RETURN NEXT cow$passed.fields;
    END LOOP;
  ELSE
    FOR cow$passed IN DELETE FROM "cow_overlay"."issues$1001_stage" AS cow$staged USING unnest(cow$seeded) AS cow$place WHERE cow$staged.ctid = cow$place RETURNING cow$staged.ctid AS tid, cow$staged AS fields LOOP
      cow$left := cow$left || cow$passed.tid;
      RETURN NEXT cow$passed.fields;
    END LOOP;
  END IF;
  PERFORM cow.swap_phase(NULL);
  DELETE FROM "cow_overlay"."issues$1001_stage" WHERE ctid = ANY (cow$seeded || cow$left);
  PERFORM cow.swap_phase(cow$outer);
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_fire" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_fire" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_index_1002"(cow$new anyelement, cow$raises boolean) RETURNS "cow_overlay"."issues$1001_rows"
LANGUAGE plpgsql AS $cow$
-- Finds a row that a unique index or an exclusion constraint sets against this one.
#variable_conflict use_column
DECLARE
  cow$other "cow_overlay"."issues$1001_rows";
BEGIN
  LOOP
    SELECT * INTO cow$other FROM "cow_overlay"."issues$1001_rows" AS "issues" WHERE (id) OPERATOR(pg_catalog.=) cow$new."id" AND ("issues"."cow$key1" OPERATOR(pg_catalog.=) cow$new."cow$key1") IS NOT TRUE;
    IF NOT FOUND THEN
      RETURN NULL;
    END IF;
    -- A transaction that is still open may be about to free the value.
    EXIT WHEN "cow_overlay"."issues$1001_acquire"(cow$other."id", cow$other."cow$version", 'writers', 'wait') = 'seen';
  END LOOP;
  IF cow$raises THEN
    PERFORM cow.violate('23505', 1001, 'issues_pkey', NULL, 'duplicate key value violates unique constraint "issues_pkey"', 'Key ' || '(id)=(' || cow.shown(cow$new."id") || ')' || ' already exists.');
  END IF;
  RETURN cow$other;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_index_1002" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_index_1002" FROM PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_index_1003"(cow$new anyelement, cow$raises boolean) RETURNS "cow_overlay"."issues$1001_rows"
LANGUAGE plpgsql AS $cow$
-- Finds a row that a unique index or an exclusion constraint sets against this one.
#variable_conflict use_column
DECLARE
  cow$other "cow_overlay"."issues$1001_rows";
BEGIN
  LOOP
    SELECT * INTO cow$other FROM "cow_overlay"."issues$1001_rows" AS "issues" WHERE (title) COLLATE "default" OPERATOR(pg_catalog.=) cow$new."title" AND ("issues"."cow$key1" OPERATOR(pg_catalog.=) cow$new."cow$key1") IS NOT TRUE;
    IF NOT FOUND THEN
      RETURN NULL;
    END IF;
    -- A transaction that is still open may be about to free the value.
    EXIT WHEN "cow_overlay"."issues$1001_acquire"(cow$other."id", cow$other."cow$version", 'writers', 'wait') = 'seen';
  END LOOP;
  IF cow$raises THEN
    PERFORM cow.violate('23505', 1001, 'issues_title_key', NULL, 'duplicate key value violates unique constraint "issues_title_key"', 'Key ' || '(title)=(' || cow.shown(cow$new."title") || ')' || ' already exists.');
  END IF;
  RETURN cow$other;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_index_1003" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_index_1003" FROM PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_check_1004"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Checks that the parent of a foreign key exists, and keeps it from being deleted.
#variable_conflict use_column
DECLARE
  cow$found record;
BEGIN
  IF num_nulls(NEW."parent_id") > 0 THEN
    RETURN NULL;
  END IF;
  LOOP
    SELECT * INTO cow$found FROM "cow_overlay"."issues$1001_rows" AS cow$parent WHERE cow$parent."id" OPERATOR(pg_catalog.=) NEW."parent_id";
    EXIT WHEN NOT FOUND;
    IF "cow_overlay"."issues$1001_acquire"(cow$found."id", cow$found."cow$version", 'key share', 'wait') = 'seen' THEN
      PERFORM cow.mark_reference(hash_record_extended(ROW(cow$found."id"), cow.session_lock_key(current_setting('cow.token')::uuid, 1004)), false);
      RETURN NULL;
    END IF;
  END LOOP;
  -- By now the row may be gone, or refer to something else.
  IF EXISTS (SELECT FROM "cow_overlay"."issues$1001_rows" AS cow$child WHERE cow$child."parent_id"::text = NEW."parent_id"::text) THEN
    PERFORM cow.violate('23503', 1001, 'issues_parent_id_fkey', NULL, 'insert or update on table "issues" violates foreign key constraint "issues_parent_id_fkey"', 'Key ' || '(parent_id)=(' || cow.shown(NEW."parent_id") || ')' || ' is not present in table "issues".');
  END IF;
  RETURN NULL;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_check_1004" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_check_1004" FROM PUBLIC;

CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_c_insert_1004" AFTER INSERT ON "cow_overlay"."issues$1001_stage"
FOR EACH ROW WHEN (cow.in_phase('after row')) EXECUTE FUNCTION "cow_overlay"."issues$1001_check_1004"();

CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_c_update_1004" AFTER UPDATE ON "cow_overlay"."issues$1001_stage"
FOR EACH ROW WHEN (cow.in_phase('after row') AND ROW(OLD."parent_id") IS DISTINCT FROM ROW(NEW."parent_id")) EXECUTE FUNCTION "cow_overlay"."issues$1001_check_1004"();

CREATE FUNCTION "cow_overlay"."issues$1001_action_1004"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "public", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Carries out a foreign key's ON DELETE or ON UPDATE.
#variable_conflict use_column
DECLARE
  cow$found record;
  cow$state text;
  cow$level integer := pg_trigger_depth() - 1;
  cow$old "cow_overlay"."issues$1001_rows";
  cow$new "cow_overlay"."issues$1001_rows";
BEGIN
  PERFORM cow.mark_reference(hash_record_extended(ROW(OLD."id"), cow.session_lock_key(current_setting('cow.token')::uuid, 1004)), true);
  IF TG_OP = 'DELETE' THEN
    <<children>>
    FOR cow$old IN SELECT * FROM "cow_overlay"."issues$1001_rows" AS cow$child WHERE OLD."id" OPERATOR(pg_catalog.=) cow$child."parent_id" LOOP
      LOOP
        cow$state := "cow_overlay"."issues$1001_acquire"(cow$old."id", cow$old."cow$version", 'update', 'wait');
        EXIT WHEN cow$state = 'seen';
        IF cow$state = 'rekeyed' THEN
          PERFORM cow.raise('40001', 'could not lock a row whose key was changed by a concurrent update', 'Try again.');
        END IF;
        SELECT * INTO cow$found FROM "cow_overlay"."issues$1001_rows" AS cow$child WHERE OLD."id" OPERATOR(pg_catalog.=) cow$child."parent_id" AND cow$child."cow$key1" OPERATOR(pg_catalog.=) cow$old."cow$key1" AND cow$child."cow$version" IS NOT NULL;
        CONTINUE children WHEN NOT FOUND;
        cow$old := cow$found;
      END LOOP;
      cow$new := cow$old;
      PERFORM "cow_overlay"."issues$1001_write"('DELETE', cow$old, cow$new, NULL, cow$level, 'cascade');
    END LOOP;
  ELSE
    LOOP
      SELECT * INTO cow$found FROM "cow_overlay"."issues$1001_rows" AS cow$child WHERE OLD."id" OPERATOR(pg_catalog.=) cow$child."parent_id";
      EXIT WHEN NOT FOUND;
      IF "cow_overlay"."issues$1001_acquire"(cow$found."id", cow$found."cow$version", 'key share', 'wait') = 'seen' THEN
        EXIT WHEN EXISTS (SELECT FROM "cow_overlay"."issues$1001_rows" AS cow$parent WHERE cow$parent."id" OPERATOR(pg_catalog.=) OLD."id");
        PERFORM cow.violate('23503', 1001, 'issues_parent_id_fkey', NULL, 'update or delete on table "issues" violates foreign key constraint "issues_parent_id_fkey" on table "issues"', 'Key ' || '(id)=(' || cow.shown(OLD."id") || ')' || ' is still referenced from table "issues".');
      END IF;
    END LOOP;
  END IF;
  RETURN NULL;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_action_1004" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_action_1004" FROM PUBLIC;

CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_delete_1004" AFTER DELETE ON "cow_overlay"."issues$1001_stage"
FOR EACH ROW WHEN (cow.in_phase('after row')) EXECUTE FUNCTION "cow_overlay"."issues$1001_action_1004"();

CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_update_1004" AFTER UPDATE ON "cow_overlay"."issues$1001_stage"
FOR EACH ROW WHEN (cow.in_phase('after row') AND ROW(OLD."id") IS DISTINCT FROM ROW(NEW."id")) EXECUTE FUNCTION "cow_overlay"."issues$1001_action_1004"();

CREATE FUNCTION "cow_overlay"."issues$1001_store"(cow$command text, cow$old "cow_overlay"."issues$1001_rows", cow$new "cow_overlay"."issues$1001_rows", cow$assigned text[], cow$level integer, cow$arbiters oid[]) RETURNS "cow_overlay"."issues$1001_rows"
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Stores one row in the session's changes and in the journal, with the owner's rights.
#variable_conflict use_column
DECLARE
  cow$token uuid := current_setting('cow.token')::uuid;
  cow$written_at timestamptz;
  cow$revived_at timestamptz;
  cow$other "cow_overlay"."issues$1001_rows";
BEGIN
  IF cow$command = 'INSERT' THEN
    IF cow$new."id" IS NULL OR cow$new."title" IS NULL THEN
      IF num_nulls(cow$new."id") = 1 THEN
        PERFORM cow.violate('23502', 1001, NULL, 'id', 'null value in column "id" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
      END IF;
      IF num_nulls(cow$new."title") = 1 THEN
        PERFORM cow.violate('23502', 1001, NULL, 'title', 'null value in column "title" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
      END IF;
    END IF;
    -- 1. Check the unique indexes, and write the changes table.
    IF pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, 1001)) IS NULL THEN END IF;
    LOOP
      IF cow$arbiters IS NOT NULL THEN
        IF cow$arbiters = '{}' OR 1002 = ANY (cow$arbiters) THEN
          cow$other := "cow_overlay"."issues$1001_index_1002"(cow$new, false);
          IF cow$other.tableoid IS NOT NULL THEN
            RETURN ROW((NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id", cow$other."cow$key1", cow$other."cow$version", cow$other.ctid, cow$other.xmin, cow$other.xmax, cow$other.tableoid, cow$other."cow$update", cow$other."cow$delete", true)::"cow_overlay"."issues$1001_rows";
          END IF;
        END IF;
        IF cow$arbiters = '{}' OR 1003 = ANY (cow$arbiters) THEN
          cow$other := "cow_overlay"."issues$1001_index_1003"(cow$new, false);
          IF cow$other.tableoid IS NOT NULL THEN
            RETURN ROW((NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id", cow$other."cow$key1", cow$other."cow$version", cow$other.ctid, cow$other.xmin, cow$other.xmax, cow$other.tableoid, cow$other."cow$update", cow$other."cow$delete", true)::"cow_overlay"."issues$1001_rows";
          END IF;
        END IF;
      END IF;
      IF "cow_overlay"."issues$1001_index_1002"(cow$new, true) IS NULL THEN END IF;
      IF "cow_overlay"."issues$1001_index_1003"(cow$new, true) IS NULL THEN END IF;
      cow$written_at := clock_timestamp();
      UPDATE "cow_overlay"."issues$1001_changes" AS written SET "cow$deleted" = false, "id" = cow$new."id", "title" = cow$new."title", "parent_id" = cow$new."parent_id", "cow$version" = greatest(cow$written_at, written."cow$version" + interval '1 microsecond'), "cow$transaction" = pg_current_xact_id() WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$new."id" AND written."cow$deleted" RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, "cow$version", "id", false, 1001::oid, "cow$version" INTO cow$new.ctid, cow$new.xmin, cow$new.xmax, cow$new."cow$version", cow$new."cow$key1", cow$new."cow$moved", cow$new.tableoid, cow$revived_at;
      IF FOUND THEN
        cow$written_at := cow$revived_at;
      ELSE
        IF cow$arbiters IS NULL THEN
          INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id") RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, "cow$version", "id", false, 1001::oid INTO cow$new.ctid, cow$new.xmin, cow$new.xmax, cow$new."cow$version", cow$new."cow$key1", cow$new."cow$moved", cow$new.tableoid;
        ELSE
          INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id") ON CONFLICT DO NOTHING RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, "cow$version", "id", false, 1001::oid INTO cow$new.ctid, cow$new.xmin, cow$new.xmax, cow$new."cow$version", cow$new."cow$key1", cow$new."cow$moved", cow$new.tableoid;
        END IF;
      END IF;
      -- An upsert that has lost a race for a value goes round again.
      EXIT WHEN FOUND;
    END LOOP;
    -- 2. Count the row against the session's quota, and journal it.
    IF 256 + pg_column_size(cow$new)::bigint + pg_column_size(cow$new)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 + pg_column_size(cow$new)::bigint + pg_column_size(cow$new)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" VALUES (cow$token, cow.admitted_operation(), cow.label(), cow$written_at, pg_current_xact_id(), 1, NULL, ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text]);
    -- 3. Leave foreign keys and AFTER triggers, if there are any, for the end of the statement.
    PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'INSERT', cow$assigned, ROW(NULL, ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text]));
    RETURN cow$new;
  END IF;
  IF cow$command = 'UPDATE' THEN
    IF cow$new."id" IS NULL OR cow$new."title" IS NULL THEN
      IF num_nulls(cow$new."id") = 1 THEN
        PERFORM cow.violate('23502', 1001, NULL, 'id', 'null value in column "id" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
      END IF;
      IF num_nulls(cow$new."title") = 1 THEN
        PERFORM cow.violate('23502', 1001, NULL, 'title', 'null value in column "title" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
      END IF;
    END IF;
    -- 1. Check the unique indexes, and write the changes table.
    cow$written_at := greatest(clock_timestamp(), cow$old."cow$version" + interval '1 microsecond');
    <<stored>>
    BEGIN
      IF record_image_ne(ROW(cow$old."id", cow$old."title"), ROW(cow$new."id", cow$new."title")) THEN
        IF "cow_overlay"."issues$1001_acquire"(cow$old."id", cow$old."cow$version", 'update', 'wait') IS NULL THEN END IF;
        IF ROW(cow$old."id") IS DISTINCT FROM ROW(cow$new."id") THEN
          IF "cow_overlay"."issues$1001_index_1002"(cow$new, true) IS NULL THEN END IF;
        END IF;
        IF record_image_ne(ROW(cow$old."title"), ROW(cow$new."title")) THEN
          IF "cow_overlay"."issues$1001_index_1003"(cow$new, true) IS NULL THEN END IF;
        END IF;
        IF NOT (cow$old."id" OPERATOR(pg_catalog.=) cow$new."id") THEN
          -- The old key gets a tombstone.
          UPDATE "cow_overlay"."issues$1001_changes" AS written SET "cow$deleted" = true, "cow$version" = cow$written_at, "cow$transaction" = pg_current_xact_id() WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$old."id" AND written."cow$version" = cow$old."cow$version";
          IF NOT FOUND THEN
            INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), true, cow$old."id", cow$old."title", cow$old."parent_id");
          END IF;
          IF cow.mark_rekeyed(hash_record_extended(ROW(cow$old."id"), cow.session_lock_key(cow$token, 1001)), cow$written_at) IS NULL THEN END IF;
          UPDATE "cow_overlay"."issues$1001_changes" AS written SET "cow$deleted" = false, "id" = cow$new."id", "title" = cow$new."title", "parent_id" = cow$new."parent_id", "cow$version" = greatest(cow$written_at, written."cow$version" + interval '1 microsecond'), "cow$transaction" = pg_current_xact_id() WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$new."id" AND written."cow$deleted" RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, "cow$version" INTO cow$new.ctid, cow$new.xmin, cow$new.xmax, cow$revived_at;
          IF FOUND THEN
            cow$written_at := cow$revived_at;
          ELSE
            INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id") RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid INTO cow$new.ctid, cow$new.xmin, cow$new.xmax;
          END IF;
          EXIT stored;
        END IF;
      END IF;
      -- Overwrite the session's own version, or else add its first.
      IF cow$old."cow$version" IS NOT NULL THEN
        UPDATE "cow_overlay"."issues$1001_changes" AS written SET "cow$deleted" = false, "id" = cow$new."id", "title" = cow$new."title", "parent_id" = cow$new."parent_id", "cow$version" = cow$written_at, "cow$transaction" = pg_current_xact_id() WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$old."id" AND written."cow$version" = cow$old."cow$version" RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid INTO cow$new.ctid, cow$new.xmin, cow$new.xmax;
        EXIT stored WHEN FOUND;
      END IF;
      INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id") RETURNING replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid INTO cow$new.ctid, cow$new.xmin, cow$new.xmax;
    END;
    -- 2. Count the row against the session's quota, and journal it.
    IF 256 + pg_column_size(cow$old)::bigint + pg_column_size(cow$new)::bigint + pg_column_size(cow$new)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 + pg_column_size(cow$old)::bigint + pg_column_size(cow$new)::bigint + pg_column_size(cow$new)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" VALUES (cow$token, cow.admitted_operation(), cow.label(), cow$written_at, pg_current_xact_id(), 1, ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text]);
    -- 3. Leave foreign keys and AFTER triggers, if there are any, for the end of the statement.
    IF ROW(cow$old."parent_id", cow$old."id") IS DISTINCT FROM ROW(cow$new."parent_id", cow$new."id") THEN
      PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'UPDATE', cow$assigned, ROW(ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text]));
    END IF;
    RETURN cow$new;
  END IF;
  IF cow$command = 'DELETE' THEN
    -- 1. Check the unique indexes, and write the changes table.
    cow$written_at := greatest(clock_timestamp(), cow$old."cow$version" + interval '1 microsecond');
    UPDATE "cow_overlay"."issues$1001_changes" AS written SET "cow$deleted" = true, "cow$version" = cow$written_at, "cow$transaction" = pg_current_xact_id() WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$old."id" AND written."cow$version" = cow$old."cow$version";
    IF NOT FOUND THEN
      INSERT INTO "cow_overlay"."issues$1001_changes" VALUES (cow$token, cow$written_at, pg_current_xact_id(), true, cow$old."id", cow$old."title", cow$old."parent_id");
    END IF;
    -- 2. Count the row against the session's quota, and journal it.
    IF 256 + pg_column_size(cow$old)::bigint + pg_column_size(cow$old)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 + pg_column_size(cow$old)::bigint + pg_column_size(cow$old)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" VALUES (cow$token, cow.admitted_operation(), cow.label(), cow$written_at, pg_current_xact_id(), 1, ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], NULL);
    -- 3. Leave foreign keys and AFTER triggers, if there are any, for the end of the statement.
    PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'DELETE', cow$assigned, ROW(ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], NULL));
    RETURN cow$old;
  END IF;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_store" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_store" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_store" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_write"(cow$command text, cow$old "cow_overlay"."issues$1001_rows", cow$new "cow_overlay"."issues$1001_rows", cow$assigned text[], cow$level integer, cow$caller text) RETURNS "cow_overlay"."issues$1001_rows"
LANGUAGE plpgsql AS $cow$
-- Takes a row through policies, BEFORE triggers and checks with the caller's rights, then to `store`.
#variable_conflict use_column
DECLARE
  cow$passes boolean;
  cow$staged record;
BEGIN
  IF cow$caller = 'proposal' THEN
    cow$new.tableoid := 1001;
    RETURN cow$new;
  END IF;
  RETURN "cow_overlay"."issues$1001_store"(cow$command, cow$old, cow$new, cow$assigned, cow$level, NULL);
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_write" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_write" TO PUBLIC;

CREATE VIEW "cow_overlay"."issues$1001_proposals" AS SELECT (NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id";

SELECT cow.revoke_all('"cow_overlay"."issues$1001_proposals"');

ALTER TABLE "cow_overlay"."issues$1001_proposals" OWNER TO "postgres";

GRANT INSERT ON "cow_overlay"."issues$1001_proposals" TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_proposals" TO "postgres";

ALTER VIEW "cow_overlay"."issues$1001_proposals" ALTER "id" SET DEFAULT "cow"."nextval"('public.issues_id_seq'::text);

CREATE VIEW "cow_overlay"."issues$1001_sink" AS SELECT NULL::integer AS "id", NULL::text AS "title", NULL::integer AS "parent_id", NULL::tid AS ctid, NULL::xid AS xmin, NULL::xid AS xmax, NULL::oid AS tableoid,
  NULL::"cow_overlay"."issues$1001_rows" AS "cow$row", NULL::boolean AS "cow$insert", NULL::text[] AS "cow$update", NULL::boolean AS "cow$delete";

SELECT cow.revoke_all('"cow_overlay"."issues$1001_sink"');

ALTER TABLE "cow_overlay"."issues$1001_sink" OWNER TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_sink" TO "postgres";

GRANT UPDATE ("cow$row") ON "cow_overlay"."issues$1001_sink" TO "postgres";

GRANT UPDATE ("cow$insert", "id", "title", "parent_id") ON "cow_overlay"."issues$1001_sink" TO "postgres";

GRANT UPDATE ("cow$delete") ON "cow_overlay"."issues$1001_sink" TO "postgres";

GRANT UPDATE ("cow$update", "id", "title", "parent_id") ON "cow_overlay"."issues$1001_sink" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_on_sink"() RETURNS trigger
LANGUAGE plpgsql AS $cow$
-- Carries out what an upsert or a MERGE has decided for one row.
#variable_conflict use_column
DECLARE
  cow$old "cow_overlay"."issues$1001_rows";
  cow$new "cow_overlay"."issues$1001_rows";
BEGIN
  IF (NEW."cow$row").tableoid IS NOT NULL THEN
    cow$old := ROW((NEW."cow$row").*);
  END IF;
  IF NEW."cow$insert" AND cow$old.tableoid IS NOT NULL THEN
    cow$new := cow$old;
  ELSIF NEW."cow$insert" THEN
    cow$new := "cow_overlay"."issues$1001_write"('INSERT', NULL, ROW(NEW."id", NEW."title", NEW."parent_id", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NULL, pg_trigger_depth(), 'sink');
  ELSIF NEW."cow$delete" THEN
    cow$new := "cow_overlay"."issues$1001_write"('DELETE', cow$old, NULL, NULL, pg_trigger_depth(), 'sink');
  ELSIF NEW."cow$update" IS NOT NULL THEN
    cow$new := cow$old;
    IF 'id' = ANY (NEW."cow$update") THEN cow$new."id" := NEW."id"; END IF;
    IF 'title' = ANY (NEW."cow$update") THEN cow$new."title" := NEW."title"; END IF;
    IF 'parent_id' = ANY (NEW."cow$update") THEN cow$new."parent_id" := NEW."parent_id"; END IF;
    cow$new := "cow_overlay"."issues$1001_write"('UPDATE', cow$old, cow$new, NEW."cow$update", pg_trigger_depth(), 'sink');
    -- Apps test xmax = 0 to tell an inserted row from an updated one.
    cow$new.xmax := cow$new.xmin;
  END IF;
  RETURN CASE WHEN cow$new.tableoid IS NOT NULL THEN ROW(cow$new."id", cow$new."title", cow$new."parent_id", cow$new.ctid, cow$new.xmin, cow$new.xmax, cow$new.tableoid, NULL, NEW."cow$insert", NEW."cow$update", NEW."cow$delete")::"cow_overlay"."issues$1001_sink" END;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_on_sink" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_on_sink" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_on_insert"() RETURNS trigger
LANGUAGE plpgsql AS $cow$
-- Takes each row of an INSERT or COPY. Its argument names the view that it is on.
#variable_conflict use_column
DECLARE
  cow$new "cow_overlay"."issues$1001_rows";
  cow$passes boolean;
BEGIN
  cow$new := "cow_overlay"."issues$1001_store"('INSERT', NULL, ROW(NEW."id", NEW."title", NEW."parent_id", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NULL, pg_trigger_depth(), NULL);
  IF cow$new.tableoid IS NULL THEN
    RETURN NULL;
  END IF;
  IF TG_ARGV[0] = 'rows' THEN
    -- The rewriter cannot count the values of a star.
    IF num_nonnulls(NEW."cow$key1") > 0 THEN
      RAISE syntax_error USING MESSAGE = 'INSERT has more expressions than target columns';
    END IF;
    RETURN cow$new;
  END IF;
  RETURN ROW(cow$new."id", cow$new."title", cow$new."parent_id")::"cow_overlay"."issues$1001";
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_on_insert" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_on_insert" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_on_update"() RETURNS trigger
LANGUAGE plpgsql AS $cow$
-- Takes each locked row of an UPDATE, and of a DELETE, which the rewriter has made an UPDATE.
#variable_conflict use_column
DECLARE
  cow$old ALIAS FOR OLD;
  cow$new ALIAS FOR NEW;
BEGIN
  IF NEW."cow$moved" THEN
    -- The statement computed its values from the latest version. The other columns are still those that it first saw.
    cow$old := (SELECT COALESCE(latest.*) FROM "cow_overlay"."issues$1001_rows" AS latest WHERE latest."cow$key1" OPERATOR(pg_catalog.=) OLD."cow$key1" AND latest."cow$version" IS NOT NULL);
    IF 'id' <> ALL (NEW."cow$update") THEN cow$new."id" := cow$old."id"; END IF;
    IF 'title' <> ALL (NEW."cow$update") THEN cow$new."title" := cow$old."title"; END IF;
    IF 'parent_id' <> ALL (NEW."cow$update") THEN cow$new."parent_id" := cow$old."parent_id"; END IF;
  END IF;
  IF NEW."cow$update" IS NOT NULL THEN
    RETURN "cow_overlay"."issues$1001_store"('UPDATE', cow$old, cow$new, NEW."cow$update", pg_trigger_depth(), NULL);
  END IF;
  IF NEW."cow$delete" THEN
    RETURN "cow_overlay"."issues$1001_store"('DELETE', cow$old, NULL, NULL, pg_trigger_depth(), NULL);
  END IF;
  IF NEW."cow$moved" IS NOT NULL THEN
    PERFORM cow.raise('0A000', 'cannot update "issues" this way in a cowproxy session', 'Name the table itself, not a temporary view of it.');
  END IF;
  -- The row no longer matched once it was locked.
  RETURN NULL;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_on_update" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_on_update" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_take"(anyelement, cow$strength text) RETURNS SETOF "cow_overlay"."issues$1001_changes"
LANGUAGE plpgsql ROWS 1 SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Locks one row by its primary key, and returns its latest version.
#variable_conflict use_column
DECLARE
  cow$token uuid := current_setting('cow.token')::uuid;
  cow$row "cow_overlay"."issues$1001_changes";
BEGIN
  IF pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, 1001)) IS NULL THEN END IF;
  IF cow$strength = 'no key update' THEN
    SELECT * INTO cow$row FROM "cow_overlay"."issues$1001_changes" WHERE "cow$session" = cow$token AND "id" = $1 AND NOT "cow$deleted" AND cow.require_layout('"public"."issues"'::regclass, false, '0') FOR NO KEY UPDATE;
    IF FOUND THEN
      RETURN NEXT cow$row;
      RETURN;
    END IF;
    SELECT cow$token, NULL, NULL, false, "id", "title", "parent_id" INTO cow$row FROM ONLY "public"."issues" WHERE "id" = $1 AND NOT EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" WHERE "cow$session" = cow$token AND "id" = $1);
    IF FOUND AND starts_with(current_setting('transaction_isolation'), 'read') THEN
      IF cow.lock_row(hash_record_extended(ROW(cow$row."id"), cow.session_lock_key(cow$token, 1001)), cow$strength) IS NULL THEN END IF;
      PERFORM FROM "cow_overlay"."issues$1001_changes" WHERE "cow$session" = cow$token AND "id" = $1;
      IF NOT FOUND THEN
        RETURN NEXT cow$row;
        RETURN;
      END IF;
    END IF;
  END IF;
  LOOP
    SELECT cow$token, "cow$version", NULL, false, "id", "title", "parent_id" INTO cow$row FROM "cow_overlay"."issues$1001_rows" WHERE "id" = $1;
    EXIT WHEN NOT FOUND;
    IF "cow_overlay"."issues$1001_acquire"(cow$row."id", cow$row."cow$version", cow$strength, 'wait') = 'seen' THEN
      RETURN NEXT cow$row;
      RETURN;
    END IF;
  END LOOP;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_take" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_take" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_take" TO "postgres";

CREATE VIEW "cow_overlay"."issues$1001_by_key" AS SELECT (NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id", (NULL::"cow_overlay"."issues$1001_rows")."cow$key1", (NULL::"cow_overlay"."issues$1001_rows")."cow$update", (NULL::"cow_overlay"."issues$1001_rows")."cow$delete", NULL::"cow_overlay"."issues$1001_changes" AS "cow$row";

SELECT cow.revoke_all('"cow_overlay"."issues$1001_by_key"');

ALTER TABLE "cow_overlay"."issues$1001_by_key" OWNER TO "postgres";

GRANT SELECT, INSERT ("id", "title", "parent_id", "cow$key1", "cow$row") ON "cow_overlay"."issues$1001_by_key" TO "postgres";

GRANT INSERT ("cow$update") ON "cow_overlay"."issues$1001_by_key" TO "postgres";

GRANT INSERT ("cow$delete") ON "cow_overlay"."issues$1001_by_key" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_on_key"() RETURNS trigger
LANGUAGE plpgsql AS $cow$
-- Takes what an UPDATE or DELETE by primary key makes of the row that `take` locked.
#variable_conflict use_column
BEGIN
  IF NEW."cow$delete" THEN
    IF "cow_overlay"."issues$1001_store"('DELETE', ROW((NEW."cow$row")."id", (NEW."cow$row")."title", (NEW."cow$row")."parent_id", NEW."cow$key1", (NEW."cow$row")."cow$version", NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NULL, NULL, pg_trigger_depth(), NULL) IS NULL THEN END IF;
  ELSE
    IF "cow_overlay"."issues$1001_store"('UPDATE', ROW((NEW."cow$row")."id", (NEW."cow$row")."title", (NEW."cow$row")."parent_id", NEW."cow$key1", (NEW."cow$row")."cow$version", NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", ROW(NEW."id", NEW."title", NEW."parent_id", NEW."cow$key1", (NEW."cow$row")."cow$version", NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NEW."cow$update", pg_trigger_depth(), NULL) IS NULL THEN END IF;
  END IF;
  RETURN NEW;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_on_key" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_on_key" TO PUBLIC;

CREATE TRIGGER write_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001_by_key" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_key"();

CREATE VIEW "cow_overlay"."issues$1001_many" ("id", "title", "parent_id", "cow$key1", "cow$version", ctid, xmin, xmax, tableoid, "cow$update", "cow$delete", "cow$moved") AS
  SELECT "id", "title", "parent_id", "id"::integer, "cow$version", ctid, xmin, xmax, tableoid, NULL::text[], NULL::boolean, false
  FROM (
    SELECT "id", "title", "parent_id", "cow$base", NULL::uuid AS "cow$session", false AS "cow$deleted", NULL::timestamptz AS "cow$version", ctid, xmin, xmax, tableoid FROM "cow_overlay"."issues$1001_base"() AS base ("id" integer, "title" text, "parent_id" integer, ctid tid, xmin xid, xmax xid, tableoid oid, "cow$base" boolean)
    UNION ALL
    SELECT "id", "title", "parent_id", false, "cow$session", "cow$deleted", "cow$version", replace(ctid::text, '(', '(-1')::tid, xmin, '0'::xid, 1001::oid FROM "cow_overlay"."issues$1001_changes"
  ) AS merged
  WHERE CASE WHEN "cow$base" THEN NULLIF(EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = (SELECT current_setting('cow.token')::uuid) AND written."id" OPERATOR(pg_catalog.=) merged."id" AND (written."id" IS NOT NULL OR cow.costly(written."cow$session"))), true) IS NOT NULL ELSE NOT "cow$deleted" END
    AND ("cow$base" OR "cow$session" = (SELECT current_setting('cow.token')::uuid));

SELECT cow.revoke_all('"cow_overlay"."issues$1001_many"');

ALTER TABLE "cow_overlay"."issues$1001_many" OWNER TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_many" TO "postgres";

CREATE VIEW "cow_overlay"."issues$1001_set" AS SELECT (NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id", (NULL::"cow_overlay"."issues$1001_rows")."cow$update", (NULL::"cow_overlay"."issues$1001_rows")."cow$delete", NULL::boolean AS "cow$insert", NULL::"cow_overlay"."issues$1001_rows" AS "cow$row";

SELECT cow.revoke_all('"cow_overlay"."issues$1001_set"');

ALTER TABLE "cow_overlay"."issues$1001_set" OWNER TO "postgres";

GRANT SELECT ON "cow_overlay"."issues$1001_set" TO "postgres";

GRANT INSERT ("id", "title", "parent_id", "cow$row") ON "cow_overlay"."issues$1001_set" TO "postgres";

GRANT INSERT ("cow$insert") ON "cow_overlay"."issues$1001_set" TO "postgres";

GRANT INSERT ("cow$update") ON "cow_overlay"."issues$1001_set" TO "postgres";

GRANT INSERT ("cow$delete") ON "cow_overlay"."issues$1001_set" TO "postgres";

CREATE TRIGGER pass_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001_set" FOR EACH ROW EXECUTE FUNCTION cow.pass_row();

CREATE FUNCTION "cow_overlay"."issues$1001_take_set"(cow$olds "cow_overlay"."issues$1001_rows"[], cow$strength text) RETURNS "cow_overlay"."issues$1001_rows"[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Locks rows, and returns the latest versions of those that are still there, or NULL if none has changed.
#variable_conflict use_column
DECLARE
  cow$token uuid := current_setting('cow.token')::uuid;
  cow$row "cow_overlay"."issues$1001_rows";
  cow$taken "cow_overlay"."issues$1001_rows"[] := '{}';
  cow$state text;
BEGIN
  IF cardinality(cow$olds) >= 32 AND starts_with(current_setting('transaction_isolation'), 'read') THEN
    IF pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, 1001)) IS NULL THEN END IF;
    IF cow.lock_set(ARRAY(SELECT hash_record_extended(ROW(cow$old."cow$key1"), cow.session_lock_key(cow$token, 1001)) FROM unnest(cow$olds) AS cow$old), cow$strength) THEN
      PERFORM FROM unnest(cow$olds) AS cow$old WHERE EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token) AND cow$old."cow$version" IS DISTINCT FROM (SELECT written."cow$version" FROM "cow_overlay"."issues$1001_changes" AS written WHERE written."cow$session" = cow$token AND written."id" OPERATOR(pg_catalog.=) cow$old."cow$key1" FOR NO KEY UPDATE) LIMIT 1;
      IF NOT FOUND THEN
        RETURN NULL;
      END IF;
    END IF;
  END IF;
  FOREACH cow$row IN ARRAY cow$olds LOOP
    cow$state := "cow_overlay"."issues$1001_acquire"(cow$row."cow$key1", cow$row."cow$version", cow$strength, 'wait');
    IF cow$state <> 'seen' THEN
      IF cow$state = 'rekeyed' THEN
        PERFORM cow.raise('40001', 'could not lock a row whose key was changed by a concurrent update', 'Try again.');
      END IF;
      IF cow$state = 'own' AND cow$strength = 'update' THEN
        PERFORM cow.raise('27000', 'tuple to be deleted was already modified by an operation triggered by the current command', 'Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.');
      END IF;
      IF cow$state = 'own' THEN
        PERFORM cow.raise('27000', 'tuple to be updated was already modified by an operation triggered by the current command', 'Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.');
      END IF;
      cow$row := "cow_overlay"."issues$1001_latest"(cow$row."cow$key1");
      CONTINUE WHEN cow$row.tableoid IS NULL;
      cow$row."cow$moved" := true;
    END IF;
    cow$taken := array_append(cow$taken, cow$row);
  END LOOP;
  RETURN cow$taken;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_take_set" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_take_set" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_take_set" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_store_set"(cow$command text, cow$olds "cow_overlay"."issues$1001_rows"[], cow$news "cow_overlay"."issues$1001_proposals"[], cow$assigned text[], cow$level integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Stores rows in the session's changes and in the journal, unless one of them needs a closer look.
#variable_conflict use_column
DECLARE
  cow$token uuid := current_setting('cow.token')::uuid;
  cow$operation uuid := cow.admitted_operation();
  cow$count integer := coalesce(cardinality(cow$olds), cardinality(cow$news));
  cow$written_at timestamptz := clock_timestamp();
  cow$stored integer;
  cow$label text := cow.label();
BEGIN
  IF pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, 1001)) IS NULL THEN END IF;
  IF cow$command = 'INSERT' THEN
    PERFORM FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE CASE WHEN true AND true THEN EXISTS (SELECT FROM "cow_overlay"."issues$1001_rows" AS "issues" WHERE (id) OPERATOR(pg_catalog.=) cow$new."id" AND ("issues"."cow$key1" OPERATOR(pg_catalog.=) cow$old."cow$key1") IS NOT TRUE OFFSET 0) END OR CASE WHEN true AND true THEN EXISTS (SELECT FROM "cow_overlay"."issues$1001_rows" AS "issues" WHERE (title) COLLATE "default" OPERATOR(pg_catalog.=) cow$new."title" AND ("issues"."cow$key1" OPERATOR(pg_catalog.=) cow$old."cow$key1") IS NOT TRUE OFFSET 0) END LIMIT 1;
    IF FOUND THEN
      RETURN false;
    END IF;
    BEGIN
      INSERT INTO "cow_overlay"."issues$1001_changes" AS written SELECT cow$token, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id" FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new
      ON CONFLICT ("cow$session", "id")
      DO UPDATE SET "cow$version" = excluded."cow$version", "cow$transaction" = excluded."cow$transaction", "cow$deleted" = excluded."cow$deleted", "id" = excluded."id", "title" = excluded."title", "parent_id" = excluded."parent_id"
      WHERE written."cow$version" < excluded."cow$version" AND written."cow$deleted" = true;
      GET DIAGNOSTICS cow$stored = ROW_COUNT;
      IF cow$stored < cow$count THEN
        RAISE unique_violation;
      END IF;
    EXCEPTION WHEN unique_violation OR exclusion_violation OR cardinality_violation THEN
      RETURN false;
    END;
    IF 256 * cow$count + pg_column_size(cow$news)::bigint + pg_column_size(cow$news)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 * cow$count + pg_column_size(cow$news)::bigint + pg_column_size(cow$news)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" SELECT cow$token, cow$operation, cow$label, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), 1, NULL, ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text] FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new;
    PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'INSERT', cow$assigned, ROW(NULL, ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text])) FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE CASE WHEN cow$number IN (SELECT min(cow$number) FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE true GROUP BY cow$new."parent_id", cow$new."parent_id"::text COLLATE "C") THEN true END;
  END IF;
  IF cow$command = 'UPDATE' THEN
    PERFORM FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE record_image_ne(ROW(cow$old."id", cow$old."title"), ROW(cow$new."id", cow$new."title")) LIMIT 1;
    IF FOUND THEN
      RETURN false;
    END IF;
    BEGIN
      IF EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" WHERE "cow$session" = cow$token) AND EXISTS (SELECT FROM unnest(cow$olds) AS cow$old WHERE cow$old."cow$version" IS NOT NULL) THEN
        INSERT INTO "cow_overlay"."issues$1001_changes" AS written SELECT cow$token, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id" FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new
        ON CONFLICT ("cow$session", "id")
        DO UPDATE SET "cow$version" = excluded."cow$version", "cow$transaction" = excluded."cow$transaction", "cow$deleted" = excluded."cow$deleted", "id" = excluded."id", "title" = excluded."title", "parent_id" = excluded."parent_id"
        WHERE written."cow$version" < excluded."cow$version" AND written."cow$deleted" = false;
      ELSE
        INSERT INTO "cow_overlay"."issues$1001_changes" AS written SELECT cow$token, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), false, cow$new."id", cow$new."title", cow$new."parent_id" FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new;
      END IF;
      GET DIAGNOSTICS cow$stored = ROW_COUNT;
      IF cow$stored < cow$count THEN
        RAISE unique_violation;
      END IF;
    EXCEPTION WHEN unique_violation OR exclusion_violation OR cardinality_violation THEN
      RETURN false;
    END;
    IF 256 * cow$count + pg_column_size(cow$olds)::bigint + pg_column_size(cow$news)::bigint + pg_column_size(cow$news)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 * cow$count + pg_column_size(cow$olds)::bigint + pg_column_size(cow$news)::bigint + pg_column_size(cow$news)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" SELECT cow$token, cow$operation, cow$label, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), 1, ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text] FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new;
    PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'UPDATE', cow$assigned, ROW(ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text])) FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE CASE WHEN ROW(cow$old."id") IS DISTINCT FROM ROW(cow$new."id") OR cow$number IN (SELECT min(cow$number) FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE ROW(cow$old."parent_id") IS DISTINCT FROM ROW(cow$new."parent_id") GROUP BY cow$new."parent_id", cow$new."parent_id"::text COLLATE "C") THEN true END;
  END IF;
  IF cow$command = 'DELETE' THEN
    BEGIN
      IF EXISTS (SELECT FROM "cow_overlay"."issues$1001_changes" WHERE "cow$session" = cow$token) AND EXISTS (SELECT FROM unnest(cow$olds) AS cow$old WHERE cow$old."cow$version" IS NOT NULL) THEN
        INSERT INTO "cow_overlay"."issues$1001_changes" AS written SELECT cow$token, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), true, cow$old."id", cow$old."title", cow$old."parent_id" FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new
        ON CONFLICT ("cow$session", "id")
        DO UPDATE SET "cow$version" = excluded."cow$version", "cow$transaction" = excluded."cow$transaction", "cow$deleted" = excluded."cow$deleted"
        WHERE written."cow$version" < excluded."cow$version" AND written."cow$deleted" = false;
      ELSE
        INSERT INTO "cow_overlay"."issues$1001_changes" AS written SELECT cow$token, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), true, cow$old."id", cow$old."title", cow$old."parent_id" FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new;
      END IF;
      GET DIAGNOSTICS cow$stored = ROW_COUNT;
      IF cow$stored < cow$count THEN
        RAISE unique_violation;
      END IF;
    EXCEPTION WHEN unique_violation OR exclusion_violation OR cardinality_violation THEN
      RETURN false;
    END;
    IF 256 * cow$count + pg_column_size(cow$olds)::bigint + pg_column_size(cow$olds)::bigint > cow.lot(cow$written_at) THEN
      PERFORM cow.charge(256 * cow$count + pg_column_size(cow$olds)::bigint + pg_column_size(cow$olds)::bigint);
    END IF;
    INSERT INTO "cow_overlay"."issues$1001_journal" SELECT cow$token, cow$operation, cow$label, cow$written_at + cow$number * interval '1 microsecond', pg_current_xact_id(), 1, ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], NULL FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new;
    PERFORM cow.enqueue(cow$level, 'after row', 'issues$1001_fire', 'DELETE', cow$assigned, ROW(ARRAY[cow$old."id"::text, cow$old."title"::text, cow$old."parent_id"::text], NULL)) FROM (SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new WHERE CASE WHEN true THEN true END;
  END IF;
  RETURN true;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_store_set" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_store_set" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_store_set" TO "postgres";

CREATE FUNCTION "cow_overlay"."issues$1001_write_set"(cow$command text, cow$olds "cow_overlay"."issues$1001_rows"[], cow$news "cow_overlay"."issues$1001_proposals"[], cow$assigned text[], cow$level integer) RETURNS integer
LANGUAGE plpgsql AS $cow$
-- Takes rows through the checks with the caller's rights, and has them stored.
#variable_conflict use_column
DECLARE
  cow$count integer := coalesce(cardinality(cow$olds), cardinality(cow$news), 0);
  cow$pair record;
  cow$before "cow_overlay"."issues$1001_rows";
  cow$values "cow_overlay"."issues$1001_proposals";
BEGIN
  IF cow$count >= 32 AND starts_with(current_setting('transaction_isolation'), 'read') THEN
    PERFORM FROM unnest(cow$news) AS cow$new WHERE num_nulls(cow$new."id", cow$new."title") > 0 LIMIT 1;
    IF NOT FOUND AND "cow_overlay"."issues$1001_store_set"(cow$command, cow$olds, cow$news, cow$assigned, cow$level) THEN
      RETURN cow$count;
    END IF;
  END IF;
  FOR cow$pair IN SELECT unnest(cow$olds) AS before, unnest(cow$news) AS after LOOP
    cow$before := cow$pair.before;
    cow$values := cow$pair.after;
    IF "cow_overlay"."issues$1001_write"(cow$command, cow$before, CASE WHEN cow$news IS NOT NULL THEN ROW(cow$values."id", cow$values."title", cow$values."parent_id", cow$before."cow$key1", cow$before."cow$version", cow$before.ctid, cow$before.xmin, cow$before.xmax, cow$before.tableoid, cow$before."cow$update", cow$before."cow$delete", cow$before."cow$moved")::"cow_overlay"."issues$1001_rows" END, cow$assigned, cow$level, 'statement') IS NULL THEN END IF;
  END LOOP;
  RETURN cow$count;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_write_set" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_write_set" TO PUBLIC;

CREATE VIEW "cow_overlay"."issues$1001_copy" AS SELECT (NULL::"cow_overlay"."issues$1001_rows")."id", (NULL::"cow_overlay"."issues$1001_rows")."title", (NULL::"cow_overlay"."issues$1001_rows")."parent_id";

SELECT cow.revoke_all('"cow_overlay"."issues$1001_copy"');

ALTER TABLE "cow_overlay"."issues$1001_copy" OWNER TO "postgres";

GRANT INSERT ON "cow_overlay"."issues$1001_copy" TO "postgres";

ALTER VIEW "cow_overlay"."issues$1001_copy" ALTER "id" SET DEFAULT "cow"."nextval"('public.issues_id_seq'::text);

CREATE FUNCTION "cow_overlay"."issues$1001_on_copy"() RETURNS trigger
LANGUAGE plpgsql AS $cow$
-- Takes each row of a COPY, and then its end.
#variable_conflict use_column
DECLARE
  cow$before bigint := coalesce(nullif(current_setting('cow.copied', true), '')::bigint, 0);
  cow$after bigint;
  cow$new ALIAS FOR NEW;
BEGIN
  IF TG_LEVEL = 'STATEMENT' THEN
    IF "cow_overlay"."issues$1001_write_set"('INSERT', NULL, ARRAY(SELECT ROW(change.after[1]::integer, change.after[2]::text, change.after[3]::integer)::"cow_overlay"."issues$1001_proposals" FROM cow.dequeue(pg_trigger_depth(), '{copied}') AS item, LATERAL (SELECT (item.change).*) AS change), NULL, pg_trigger_depth()) IS NULL THEN END IF;
    IF set_config('cow.copied', '', true) IS NULL THEN END IF;
    RETURN NULL;
  END IF;
  cow$after := cow$before + pg_column_size(NEW) + 256;
  IF set_config('cow.copied', cow$after::text, true) IS NULL THEN END IF;
  IF cow$before < 1005 THEN
    IF "cow_overlay"."issues$1001_store"('INSERT', NULL, ROW(NEW."id", NEW."title", NEW."parent_id", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NULL, pg_trigger_depth(), NULL) IS NULL THEN END IF;
    RETURN NEW;
  END IF;
  IF cow$new."id" IS NULL OR cow$new."title" IS NULL THEN
    IF num_nulls(cow$new."id") = 1 THEN
      PERFORM cow.violate('23502', 1001, NULL, 'id', 'null value in column "id" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
    END IF;
    IF num_nulls(cow$new."title") = 1 THEN
      PERFORM cow.violate('23502', 1001, NULL, 'title', 'null value in column "title" of relation "issues" violates not-null constraint', "cow_overlay"."issues$1001_failing_row"(cow$new));
    END IF;
  END IF;
  IF cow.enqueue(pg_trigger_depth(), 'copied', 'issues$1001_fire', 'INSERT', NULL, ROW(NULL, ARRAY[cow$new."id"::text, cow$new."title"::text, cow$new."parent_id"::text])) IS NULL THEN END IF;
  IF cow$after / 1006 > cow$before / 1006 THEN
    IF "cow_overlay"."issues$1001_write_set"('INSERT', NULL, ARRAY(SELECT ROW(change.after[1]::integer, change.after[2]::text, change.after[3]::integer)::"cow_overlay"."issues$1001_proposals" FROM cow.dequeue(pg_trigger_depth(), '{copied}') AS item, LATERAL (SELECT (item.change).*) AS change), NULL, pg_trigger_depth()) IS NULL THEN END IF;
  END IF;
  RETURN NEW;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_on_copy" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_on_copy" TO PUBLIC;

CREATE TRIGGER copy_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001_copy" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_copy"();

CREATE TRIGGER add_rest AFTER INSERT ON "cow_overlay"."issues$1001_copy" FOR EACH STATEMENT EXECUTE FUNCTION "cow_overlay"."issues$1001_on_copy"();

CREATE TRIGGER insert_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_insert"('view');

CREATE TRIGGER insert_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001_rows" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_insert"('rows');

CREATE TRIGGER update_row INSTEAD OF UPDATE ON "cow_overlay"."issues$1001_rows" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_update"();

CREATE TRIGGER write_row INSTEAD OF UPDATE ON "cow_overlay"."issues$1001_sink" FOR EACH ROW EXECUTE FUNCTION "cow_overlay"."issues$1001_on_sink"();

CREATE TRIGGER pass_row INSTEAD OF INSERT ON "cow_overlay"."issues$1001_proposals" FOR EACH ROW EXECUTE FUNCTION cow.pass_row();

CREATE TRIGGER after AFTER INSERT ON "cow_overlay"."issues$1001_by_key" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after AFTER INSERT ON "cow_overlay"."issues$1001_set" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after AFTER INSERT ON "cow_overlay"."issues$1001_copy" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_2_INSERT AFTER INSERT ON "cow_overlay"."issues$1001" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_2_INSERT AFTER INSERT ON "cow_overlay"."issues$1001_rows" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_1_UPDATE AFTER UPDATE OF "cow$update" ON "cow_overlay"."issues$1001_rows" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_0_DELETE AFTER UPDATE OF "cow$delete" ON "cow_overlay"."issues$1001_rows" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_2_INSERT AFTER UPDATE OF "cow$insert" ON "cow_overlay"."issues$1001_sink" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_1_UPDATE AFTER UPDATE OF "cow$update" ON "cow_overlay"."issues$1001_sink" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE TRIGGER after_0_DELETE AFTER UPDATE OF "cow$delete" ON "cow_overlay"."issues$1001_sink" FOR EACH STATEMENT EXECUTE FUNCTION cow.after_statement();

CREATE FUNCTION "cow_overlay"."issues$1001_upsert"(cow$values "cow_overlay"."issues$1001_proposals", cow$arbiters oid[], cow$since timestamptz) RETURNS TABLE ("cow$row" "cow_overlay"."issues$1001_rows", "cow$proposal" "cow_overlay"."issues$1001_rows", "cow$insert" boolean)
LANGUAGE plpgsql ROWS 1 AS $cow$
-- Inserts a proposed row, or finds the row in its way and locks that.
#variable_conflict use_column
DECLARE
  cow$stored "cow_overlay"."issues$1001_rows";
  cow$level integer := pg_trigger_depth() + 1;
BEGIN
  "cow$proposal" := "cow_overlay"."issues$1001_write"('INSERT', NULL, ROW(cow$values."id", cow$values."title", cow$values."parent_id", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::"cow_overlay"."issues$1001_rows", NULL, cow$level, 'proposal');
  IF "cow$proposal".tableoid IS NULL THEN
    RETURN;
  END IF;
  LOOP
    cow$stored := "cow_overlay"."issues$1001_store"('INSERT', NULL, "cow$proposal", NULL, cow$level, cow$arbiters);
    "cow$insert" := NOT cow$stored."cow$moved";
    IF "cow$insert" THEN
      "cow$row" := ROW(cow$stored.*);
      EXIT;
    END IF;
    IF cow$since IS NULL THEN
      RETURN;
    END IF;
    CONTINUE WHEN "cow_overlay"."issues$1001_acquire"(cow$stored."cow$key1", cow$stored."cow$version", 'no key update', 'wait') <> 'seen';
    IF cow$stored."cow$version" >= cow$since AND "cow_overlay"."issues$1001_acquire"(cow$stored."cow$key1", NULL, 'key share', 'wait') = 'own' THEN
      RAISE cardinality_violation USING MESSAGE = 'ON CONFLICT DO UPDATE command cannot affect row a second time',
        HINT = 'Ensure that no rows proposed for insertion within the same command have duplicate constrained values.';
    END IF;
    SELECT * INTO "cow$row" FROM "cow_overlay"."issues$1001_rows" AS existing WHERE existing."cow$key1" OPERATOR(pg_catalog.=) cow$stored."cow$key1";
    EXIT WHEN FOUND;
  END LOOP;
  RETURN NEXT;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_upsert" OWNER TO "postgres";

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_upsert" TO PUBLIC;

CREATE FUNCTION "cow_overlay"."issues$1001_truncate"() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = "pg_catalog", "pg_temp" SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $cow$
-- Deletes every row that the session sees, and fires nothing.
#variable_conflict use_column
BEGIN
  PERFORM pg_advisory_xact_lock(cow.session_lock_key(current_setting('cow.token')::uuid, 1001));
  PERFORM "cow_overlay"."issues$1001_store"('DELETE', cow$old.*, NULL, NULL, NULL, NULL) FROM "cow_overlay"."issues$1001_rows" AS cow$old;
END
$cow$;

ALTER ROUTINE "cow_overlay"."issues$1001_truncate" OWNER TO "postgres";

REVOKE ALL ON ROUTINE "cow_overlay"."issues$1001_truncate" FROM PUBLIC;

GRANT EXECUTE ON ROUTINE "cow_overlay"."issues$1001_truncate" TO "postgres";
