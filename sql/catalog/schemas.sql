-- Every name that a statement can resolve, as SchemaModel in src/overlay/model.ts. $1 matches cowproxy's own schemas.
SELECT n.oid::bigint::float8 AS oid, nspname AS name,
  ARRAY(SELECT rolname::text FROM pg_roles WHERE NOT has_schema_privilege(pg_roles.oid, n.oid, 'USAGE')) AS "barredRoles",
  ARRAY(SELECT CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee)::text END
        FROM aclexplode(coalesce(nspacl, acldefault('n', nspowner))) WHERE privilege_type = 'USAGE' ORDER BY grantee) AS users,
  (SELECT coalesce(json_agg(json_build_object('oid', oid::bigint, 'name', relname, 'kind', relkind)), '[]')
   FROM pg_class WHERE relnamespace = n.oid) AS relations,
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid) AS routines,
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND prokind = 'a') AS aggregates,
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND prokind = 'f'
          AND proname IN (SELECT proname FROM pg_proc WHERE prokind = 'a')) AS "namedLikeAggregates",
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc p WHERE pronamespace = n.oid AND proretset
          AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = p.proname AND NOT proretset)) AS "setReturning",
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND provolatile = 'v') AS volatile,
  ARRAY(SELECT extname::text FROM pg_extension WHERE extnamespace = n.oid) AS extensions
FROM pg_namespace n
WHERE nspname !~ '^pg_(temp|toast)' AND nspname !~ $1
ORDER BY n.oid
