-- Locks that connections of one session feel, and nobody else.
--
-- A row that the session has not written has no tuple of its own to lock, and one advisory lock per row would exhaust
-- the lock table that production shares. So a lock is a box in a table with an exclusion constraint: x is a hash of
-- session, table and key, and y encodes the strength. PostgreSQL makes an overlapping insert wait for the holder's
-- transaction, with deadlock detection and lock_timeout, even though the holder has deleted its box again.
--
--          y: lower half     upper half
--   key share   a point
--   share                      a point
--   no key update              all
--   update      all            all

CREATE OR REPLACE FUNCTION cow.area(hash bigint, low double precision, high double precision) RETURNS box
LANGUAGE sql IMMUTABLE
RETURN box(point(hash >> 14, low), point((hash >> 14) + 0.5::float8, high));

-- Different for any two transactions that are open together, and below 2^24.
CREATE OR REPLACE FUNCTION cow.own_point() RETURNS double precision
LANGUAGE sql STABLE
RETURN pg_current_xact_id()::text::bigint & 16777215;

CREATE OR REPLACE FUNCTION cow.lock_box(hash bigint, strength text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  low double precision := CASE WHEN strength IN ('share', 'no key update') THEN 2 ^ 24 ELSE 0 END;
  high double precision;
  held tid;
BEGIN
  IF strength IN ('key share', 'share') THEN
    low := low + cow.own_point();
    high := low + 0.5;
  END IF;
  -- With ON CONFLICT, PostgreSQL waits before it inserts, so two waiters cannot deadlock on each other.
  INSERT INTO cow.row_locks VALUES (cow.area(hash, low, coalesce(high, 2 ^ 25))) ON CONFLICT DO NOTHING RETURNING ctid INTO STRICT held;
  DELETE FROM cow.row_locks WHERE ctid = held;
END $$;

-- Whether no other transaction holds an advisory lock. One expression, because a cancel request can strike between statements.
CREATE OR REPLACE FUNCTION cow.is_free(key bigint) RETURNS boolean
LANGUAGE sql
RETURN CASE WHEN pg_try_advisory_lock(key) THEN pg_advisory_unlock(key) ELSE false END;

-- For a key that others hold exclusively only for a moment, which NOWAIT must not take for a locked row.
CREATE OR REPLACE FUNCTION cow.share(key bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WHILE NOT pg_try_advisory_xact_lock_shared(key) LOOP
    PERFORM pg_sleep(0.001);
  END LOOP;
END $$;

-- Keys that a transaction shares to tell the session's other transactions what kinds of locks it has.
CREATE OR REPLACE FUNCTION cow.sign_of(locks text) RETURNS bigint
LANGUAGE sql STABLE
RETURN hashtextextended(current_setting('cow.token'), CASE locks WHEN 'later rows' THEN 1 WHEN 'any' THEN 2 WHEN 'sets' THEN 3 END);

-- In cow.set_locks a row has two numbers, which stand for the halves of y.
CREATE OR REPLACE FUNCTION cow.span(hash bigint, strength text) RETURNS int8range
LANGUAGE sql IMMUTABLE
RETURN int8range((hash >> 2) * 2 + (strength IN ('share', 'no key update'))::integer, (hash >> 2) * 2 + 1 + (strength <> 'key share')::integer);

-- Locks many rows at once, if no other transaction of the session has a row lock. So it never waits, and the order of
-- the rows does not matter. Whoever comes later finds the sign, and waits in cow.await_sets().
CREATE OR REPLACE FUNCTION cow.lock_set(keys bigint[], strength text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  -- By their first bits, the hashes fall into groups of about a hundred, a third of what a page holds.
  shift integer := 64 - greatest(1, ceil(log(2, cardinality(keys) / 128.0)));
  held tid[];
BEGIN
  IF NOT cow.is_free(cow.sign_of('any')) THEN
    RETURN false;
  END IF;
  PERFORM cow.share(cow.sign_of(locks)) FROM unnest('{any,later rows,sets}'::text[]) AS locks;
  WITH locked AS (
    INSERT INTO cow.set_locks SELECT range_agg(cow.span(hash, strength)) FROM unnest(keys) AS hash GROUP BY hash >> shift
    RETURNING ctid)
  SELECT array_agg(ctid) INTO held FROM locked;
  DELETE FROM cow.set_locks WHERE ctid = ANY (held);
  IF NOT cow.is_free(cow.sign_of('any')) THEN
    RAISE SQLSTATE 'CW000';
  END IF;
  RETURN true;
EXCEPTION WHEN SQLSTATE 'CW000' THEN
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION cow.await_sets(hash bigint, strength text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO cow.set_locks VALUES (int8multirange(cow.span(hash, strength))) ON CONFLICT DO NOTHING;
  RAISE SQLSTATE 'CW000';
EXCEPTION WHEN SQLSTATE 'CW000' THEN
END $$;

-- Boxes alone would cost TPC-B about a tenth of its rate, so a transaction's first eight locks have a fast path: an exclusive
-- advisory lock on the hash stands for "no key update". It must not be granted while another has a box in its way, nor
-- such a box while it is held. So whoever wants the box first shares an advisory lock: on the hash for its first eight,
-- and on one key of the session for all later ones. "Key share" is in nobody's way here, and takes no part.
CREATE OR REPLACE FUNCTION cow.lock_row(hash bigint, strength text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  later_rows bigint := cow.sign_of('later rows');
  tally text := concat(current_setting('cow.locked_rows', true), '|');
BEGIN
  IF pg_try_advisory_xact_lock_shared(cow.sign_of('any')) OR cow.share(cow.sign_of('any')) IS NULL THEN END IF;
  IF strength = 'key share' THEN
    -- Many rows refer to one parent, and each box for it would have to step over all the earlier ones.
    IF strpos(current_setting('cow.shared_keys', true), ' ' || hash || ' ') > 0 THEN
      RETURN;
    END IF;
    IF set_config('cow.shared_keys', left(concat(' ', hash, ' ', current_setting('cow.shared_keys', true)), 4000), true) IS NULL THEN END IF;
  ELSIF length(tally) <= 8 THEN
    -- This also makes the lock table's entry, so nothing below can fail and leave later_rows locked.
    IF pg_advisory_xact_lock_shared(hash) IS NULL OR set_config('cow.locked_rows', tally, true) IS NULL THEN END IF;
    -- One expression, because a cancel request can strike between statements.
    IF (CASE WHEN strength <> 'no key update' OR NOT pg_try_advisory_lock(later_rows) THEN false
             WHEN pg_try_advisory_xact_lock(hash) THEN pg_advisory_unlock(later_rows)
             ELSE NOT pg_advisory_unlock(later_rows) END) THEN
      RETURN;
    END IF;
  ELSE
    IF pg_try_advisory_xact_lock_shared(later_rows) OR cow.share(later_rows) IS NULL THEN END IF;
    IF NOT (CASE WHEN pg_try_advisory_lock_shared(hash) THEN pg_advisory_unlock_shared(hash) ELSE false END) THEN
      PERFORM pg_advisory_xact_lock_shared(hash);
    END IF;
  END IF;
  IF cow.is_free(cow.sign_of('sets')) OR cow.await_sets(hash, strength) IS NULL THEN END IF;
  IF cow.lock_box(hash, strength) IS NULL THEN END IF;
END $$;

-- Under REPEATABLE READ, a foreign key check cannot see a child that was added, or a parent that was removed, after
-- the snapshot. Each side therefore leaves a mark that stays, and ON CONFLICT raises a serialization failure when it
-- meets a mark of the other side that the snapshot cannot see.
CREATE OR REPLACE FUNCTION cow.mark_reference(hash bigint, is_parent boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  half constant double precision := 2 ^ 24;
  own double precision := is_parent::integer * half + cow.own_point();
  other_side box := cow.area(hash, (NOT is_parent)::integer * half, (NOT is_parent)::integer * half + half - 0.25);
BEGIN
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    BEGIN
      DELETE FROM cow.marks WHERE area && other_side;
      INSERT INTO cow.marks VALUES (other_side) ON CONFLICT DO NOTHING;
      RAISE SQLSTATE 'CW000';
    EXCEPTION WHEN SQLSTATE 'CW000' THEN
    END;
  END IF;
  INSERT INTO cow.marks VALUES (cow.area(hash, own, own + 0.5)) ON CONFLICT DO NOTHING;
END $$;

-- A row that takes another key, or moves to another partition, leaves a tombstone like a deleted one. Its mark tells
-- them apart for a statement that was waiting for the row. Here y is the time.
CREATE OR REPLACE FUNCTION cow.mark_rekeyed(hash bigint, version timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  instant double precision := extract(epoch FROM version) * 1e6;
BEGIN
  INSERT INTO cow.marks VALUES (cow.area(hash, instant, instant)) ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION cow.was_rekeyed(hash bigint, seen timestamptz) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
  RETURN EXISTS (SELECT FROM cow.marks WHERE area && cow.area(hash, coalesce(extract(epoch FROM seen) * 1e6, 0), 2 ^ 53));
END $$;

CREATE OR REPLACE FUNCTION cow.lock_table(relation oid, keeps_writers_out boolean, nowait boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key bigint := cow.session_lock_key(current_setting('cow.token')::uuid, coalesce(pg_partition_root(relation), relation));
  name name := (SELECT relname FROM pg_class WHERE oid = relation);
BEGIN
  IF NOT has_table_privilege(relation, 'UPDATE, DELETE, TRUNCATE' || CASE WHEN keeps_writers_out THEN '' ELSE ', SELECT, INSERT' END) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', name);
  ELSIF NOT nowait AND keeps_writers_out THEN
    PERFORM pg_advisory_xact_lock(key);
  ELSIF NOT nowait THEN
    PERFORM pg_advisory_xact_lock_shared(key);
  ELSIF NOT (CASE WHEN keeps_writers_out THEN pg_try_advisory_xact_lock(key) ELSE pg_try_advisory_xact_lock_shared(key) END) THEN
    RAISE lock_not_available USING MESSAGE = format('could not obtain lock on relation "%s"', name);
  END IF;
END $$;

-- The app's advisory locks: the same functions, on keys that are mixed with the session. In a WHERE clause, their cost
-- puts them after the condition that hides the rows which the session has replaced.
DO $$
DECLARE
  builtin record;
BEGIN
  FOR builtin IN
    SELECT proname, pg_get_function_arguments(oid) AS arguments, prorettype::regtype AS result,
           CASE pronargs WHEN 1 THEN '$1' ELSE '$1, $2' END AS key
    FROM pg_proc
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname ~ '^pg_(try_)?advisory_' AND pronargs > 0
  LOOP
    EXECUTE format($sql$
      CREATE OR REPLACE FUNCTION cow.%1$I(%2$s) RETURNS %3$s LANGUAGE plpgsql STRICT COST 1e7 AS $body$
      BEGIN
        %5$s pg_catalog.%1$I(pg_catalog.hashtextextended(pg_catalog.concat_ws(' ', pg_catalog.current_setting('cow.token'), %4$s), 0));
      END $body$ $sql$,
      builtin.proname, builtin.arguments, builtin.result, builtin.key,
      CASE builtin.result WHEN 'void'::regtype THEN 'PERFORM' ELSE 'RETURN' END);
  END LOOP;
END $$;

-- GiST has no operator class for uuid without an extension, but it has one for ranges.
CREATE OR REPLACE FUNCTION cow.session_range(session_id uuid) RETURNS numrange
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN numrange(uuid_hash_extended(session_id, 0), uuid_hash_extended(session_id, 0), '[]');
