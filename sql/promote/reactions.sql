-- The app's triggers and rules on the tables in $1 and their partitions, if their firing mode is one of $2.
SELECT r.kind, r.name, r.mode, n.nspname AS schema, c.relname AS table
FROM (
  SELECT 'TRIGGER' AS kind, tgrelid AS relation, tgname AS name, tgenabled::text AS mode
  FROM pg_trigger WHERE NOT tgisinternal AND tgname <> 'cow_guard'
  UNION ALL
  SELECT 'RULE', ev_class, rulename, ev_enabled::text FROM pg_rewrite
) r
JOIN pg_class c ON c.oid = r.relation
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE r.mode = ANY ($2) AND coalesce(pg_partition_root(c.oid), c.oid)::oid = ANY ($1::oid[])
ORDER BY c.oid, r.kind, r.name;
