-- What a running proxy does every second.

CREATE OR REPLACE FUNCTION cow.tidy() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  grown regclass;
BEGIN
  -- A mark that every snapshot can see has done its job.
  DELETE FROM cow.marks WHERE age(xmin) > (SELECT max(age(backend_xmin)) FROM pg_stat_activity);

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
