-- Roles that pg_dump could run under, but that row-level security would stop.
SELECT rolname AS name FROM pg_catalog.pg_roles
WHERE rolcanlogin AND NOT rolsuper AND NOT rolbypassrls AND pg_catalog.pg_has_role(oid, 'pg_read_all_data', 'USAGE')
ORDER BY rolname
