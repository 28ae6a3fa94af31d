-- What sessions may use up of what production needs. The proxy passes each limit as a setting: see src/contract/settings.ts.

CREATE OR REPLACE FUNCTION cow.values_left(counted cow.sequences, latest bigint) RETURNS double precision
LANGUAGE sql IMMUTABLE
RETURN floor((counted.final_value::float8 - coalesce(latest, counted.first_value::float8 - counted.step)) / counted.step);

-- Counts one draw from a sequence whose last value is `latest`, or refuses it.
CREATE OR REPLACE FUNCTION cow.count_draw(drawn_from regclass, latest bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  counted cow.sequences;
  drawn bigint;
  allowed double precision;
BEGIN
  SELECT * INTO counted FROM cow.sequences WHERE sequence = drawn_from;
  IF NOT FOUND THEN
    IF (SELECT relpersistence = 't' FROM pg_class WHERE oid = drawn_from) THEN
      RETURN;
    END IF;
    RAISE serialization_failure USING
      MESSAGE = format('cowproxy has yet to learn of sequence %s', drawn_from), HINT = 'Try again.';
  END IF;
  -- This refuses a session that is sealed or gone.
  IF cow.admitted_operation() IS NULL OR cow.values_left(counted, latest) > 1e15 THEN
    RETURN;
  END IF;
  drawn := coalesce(pg_sequence_last_value(counted.counter), 0);
  allowed := current_setting('cow.sequence_share', true)::float8 * (cow.values_left(counted, latest) + drawn);
  -- The first test keeps a refusal from counting. The second settles a race.
  IF (CASE WHEN drawn + counted.cache > allowed THEN true ELSE nextval(counted.counter) > allowed END) THEN
    RAISE sequence_generator_limit_exceeded USING
      MESSAGE = format('cowproxy''s sessions have drawn their share of sequence %s', drawn_from),
      DETAIL = format('They have drawn %s values, and the %s that are left are for production.', drawn, cow.values_left(counted, latest)),
      HINT = 'Widen the sequence and its column to bigint, or raise --sequence-share.';
  END IF;
END $$;

-- What a session calls in place of the built-in, with its own privileges.
CREATE OR REPLACE FUNCTION cow.nextval(regclass) RETURNS bigint
LANGUAGE plpgsql STRICT AS $$
BEGIN
  IF cow.count_draw($1, pg_catalog.pg_sequence_last_value($1)) IS NULL THEN END IF;
  RETURN pg_catalog.nextval($1);
END $$;

-- An identity column needs no privilege on its sequence, but a view's default would.
CREATE OR REPLACE FUNCTION cow.next_identity(sequence oid) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = sequence AND deptype = 'i';
  RETURN CASE WHEN FOUND THEN cow.nextval(sequence) END;
END $$;

-- Brings cow.sequences up to date, for a few sequences at a time to spare the lock table. Says whether it did anything.
CREATE OR REPLACE FUNCTION cow.follow_sequences() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stale record;
BEGIN
  FOR stale IN
    WITH ceilings AS (
      SELECT refobjid, min(CASE atttypid WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END) AS most
      FROM pg_depend JOIN pg_attrdef d ON (d.tableoid, d.oid) = (classid, objid)
      JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
      WHERE refclassid = 'pg_class'::regclass GROUP BY refobjid
    ), app AS (
      SELECT seqrelid::regclass AS sequence, seqstart AS first_value, seqincrement AS step, seqcache AS cache,
        CASE WHEN seqincrement > 0 THEN least(seqmax, most) ELSE greatest(seqmin, -most) END AS final_value
      FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid LEFT JOIN ceilings ON refobjid = seqrelid
      WHERE relpersistence <> 't' AND relnamespace::regnamespace::text !~ (SELECT own_schemas FROM cow.installation))
    SELECT app.*, counter FROM app FULL JOIN cow.sequences known ON known.sequence::oid = app.sequence::oid
    WHERE (app.first_value, app.final_value, app.step, app.cache)
      IS DISTINCT FROM (known.first_value, known.final_value, known.step, known.cache)
    LIMIT 100
  LOOP
    DELETE FROM cow.sequences WHERE counter = stale.counter;
    IF stale.sequence IS NULL THEN
      EXECUTE format('DROP SEQUENCE %s', stale.counter);
      CONTINUE;
    ELSIF stale.counter IS NULL THEN
      DECLARE name text := format('cow.%I', 'draws_' || left(md5(gen_random_uuid()::text), 12));
      BEGIN
        EXECUTE format('CREATE SEQUENCE %s', name);
        stale.counter := name;
        PERFORM cow.revoke_all(name);
      END;
    END IF;
    -- A connection takes a whole cache of values at once, so the counter must too.
    EXECUTE format('ALTER SEQUENCE %s CACHE %s', stale.counter, stale.cache);
    INSERT INTO cow.sequences VALUES (stale.sequence, stale.counter, stale.first_value, stale.final_value, stale.step, stale.cache);
  END LOOP;
  RETURN FOUND;
END $$;

-- A ledger row for each write would cost as much as the write. So cow.usage counts in units of 256 KiB, and a smaller
-- write is charged one unit with the matching probability: if its size exceeds this number, which is as good as random.
CREATE OR REPLACE FUNCTION cow.lot(written_at timestamptz) RETURNS integer
LANGUAGE sql STABLE
RETURN hashfloat8(date_part('epoch', written_at)) & 262143;

-- Raises if the session, or all sessions, would be over the quota with so many more bytes.
CREATE OR REPLACE FUNCTION cow.require_room(token uuid, more bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  own bigint;
  total bigint;
BEGIN
  SELECT coalesce(sum(bytes) FILTER (WHERE session_id = token), 0), coalesce(sum(bytes), 0) INTO own, total FROM cow.usage;
  IF own + more >= current_setting('cow.session_quota', true)::bigint THEN
    RAISE disk_full USING
      MESSAGE = format('this cowproxy session has used up its quota of %s', pg_size_pretty(current_setting('cow.session_quota')::bigint)),
      HINT = 'Write less in one session, or raise --session-quota-mib.';
  ELSIF total + more >= current_setting('cow.total_quota', true)::bigint THEN
    RAISE disk_full USING
      MESSAGE = format('cowproxy''s sessions together have used up their quota of %s', pg_size_pretty(current_setting('cow.total_quota')::bigint)),
      HINT = 'Discard some sessions, or raise --total-quota-mib.';
  END IF;
END $$;

-- The last unit may cross the line. From then on cow.admit() refuses every write, and not only those that are charged.
CREATE OR REPLACE FUNCTION cow.charge(size bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  unit constant bigint := 262144;
  token uuid := current_setting('cow.token');
  on_disk bigint := pg_table_size('cow.journal');
BEGIN
  PERFORM cow.require_room(token, greatest(size - unit, 0));
  -- The ledger shows neither what others have yet to commit nor what was rolled back, but the files do.
  IF on_disk > nullif(current_setting('cow.journal_size', true), '')::bigint
    AND on_disk > current_setting('cow.total_quota', true)::bigint THEN
    RAISE disk_full USING
      MESSAGE = 'cowproxy''s journal has outgrown the quota of all sessions, with writes that are not committed',
      HINT = 'Wait for autovacuum, discard some sessions, or raise --total-quota-mib.';
  END IF;
  PERFORM set_config('cow.journal_size', on_disk::text, true);
  INSERT INTO cow.usage VALUES (token, greatest(size, unit));
END $$;

-- Numbers the batches of a bulk write by how many bytes have come so far. The write gathers all of its rows before it
-- stores one, so this also refuses it as soon as they cannot fit.
CREATE OR REPLACE FUNCTION cow.batch(bytes bigint) RETURNS bigint
LANGUAGE sql
RETURN CASE WHEN bytes < 1048576 THEN 0
            WHEN bytes > current_setting('cow.session_quota', true)::bigint + 262144 AND cow.charge(bytes) IS NULL THEN NULL
            ELSE bytes >> 22 END;
