-- Every name that a statement can resolve, as SchemaModel in src/overlay/catalog/model.ts. $1 matches cowproxy's own schemas.
WITH schemas AS (
  SELECT * FROM pg_namespace WHERE nspname !~ '^pg_(temp|toast)' AND nspname !~ $1
), fields AS MATERIALIZED (
  SELECT attname::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
  WHERE reltype <> 0 AND relnamespace IN (SELECT oid FROM schemas)
  UNION
  SELECT name FROM pg_proc, unnest(proargnames, proargmodes) AS parameter (name, mode)
  WHERE mode IN ('o', 'b', 't') AND pronamespace IN (SELECT oid FROM schemas)
)
SELECT n.oid::bigint::float8 AS oid, nspname AS name,
  ARRAY(SELECT rolname::text FROM pg_roles WHERE NOT has_schema_privilege(pg_roles.oid, n.oid, 'USAGE') ORDER BY 1) AS "barredRoles",
  ARRAY(SELECT CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee)::text END
        FROM aclexplode(coalesce(nspacl, acldefault('n', nspowner))) WHERE privilege_type = 'USAGE' ORDER BY grantee) AS users,
  (SELECT coalesce(json_agg(json_build_object('oid', oid::bigint, 'name', relname, 'kind', relkind) ORDER BY oid), '[]')
   FROM pg_class WHERE relnamespace = n.oid) AS relations,
  (SELECT coalesce(json_agg(json_build_object(
      'oid', oid::bigint, 'name', proname, 'types', proargtypes::text, 'parameterNames', coalesce(proargnames, '{}'),
      -- As a join, it would scan pg_type for each routine.
      'forms', ARRAY(SELECT (SELECT CASE typcategory WHEN 'C' THEN 'row' WHEN 'P' THEN NULL ELSE 'scalar' END FROM pg_type WHERE oid = type)
                     FROM unnest(proargtypes) WITH ORDINALITY AS parameter (type, number)
                     WHERE provariadic = 0 AND prokind <> 'p' ORDER BY number),
      'fewestArguments', pronargs - pronargdefaults,
      -- CALL passes the OUT parameters too.
      'mostArguments', CASE WHEN provariadic <> 0 THEN NULL WHEN prokind = 'p' THEN greatest(cardinality(proallargtypes), pronargs) ELSE pronargs END,
      'isOrderedSet', prokind = 'a' AND oid IN (SELECT aggfnoid FROM pg_aggregate WHERE aggkind <> 'n')
    ) ORDER BY oid), '[]')
   FROM pg_proc WHERE pronamespace = n.oid) AS routines,
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND prokind = 'a' ORDER BY 1) AS aggregates,
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND prokind = 'f'
          AND proname IN (SELECT proname FROM pg_proc WHERE prokind = 'a') ORDER BY 1) AS "namedLikeAggregates",
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND proname IN (TABLE fields) ORDER BY 1) AS "namedLikeFields",
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc p WHERE pronamespace = n.oid AND proretset
          AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = p.proname AND NOT proretset) ORDER BY 1) AS "setReturning",
  ARRAY(SELECT DISTINCT proname::text FROM pg_proc WHERE pronamespace = n.oid AND provolatile = 'v' ORDER BY 1) AS volatile,
  ARRAY(SELECT extname::text FROM pg_extension WHERE extnamespace = n.oid ORDER BY 1) AS extensions
FROM schemas n
ORDER BY n.oid
