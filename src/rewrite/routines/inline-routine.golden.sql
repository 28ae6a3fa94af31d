-- Dynamic SQL is rewritten beforehand if its tables are fixed.
DO $$ BEGIN EXECUTE format('TABLE issues LIMIT %s', 1 + 1); END $$;
-- becomes
DO $cow$ BEGIN EXECUTE cow.rewritten_sql(format('TABLE issues LIMIT %s', 1 + 1), ARRAY[E'^TABLE issues LIMIT ((?:id|id|title|title|points|points)|-?\\d+(?:\\.\\d+)?|true|false|''(?:[^''\\\\]|'''')*''|E''(?:[^''\\\\]|''''|\\\\\\\\)*''|NULL)$']::text[], ARRAY['SELECT * FROM cow_overlay.issues$OID AS issues LIMIT %1$s']::text[]); END$cow$;

-- Static SQL is rewritten where it stands. Other dynamic SQL is checked when it runs.
DO $$ BEGIN PERFORM FROM issues; EXECUTE lower('SELECT 1'); END $$;
-- becomes
DO $cow$ BEGIN PERFORM
  FROM cow_overlay.issues$OID AS issues; EXECUTE cow.checked_sql(lower('SELECT 1')); END$cow$;
