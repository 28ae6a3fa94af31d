-- The app's functions and procedures, as RoutineModel in src/overlay/model.ts. $1 matches cowproxy's own schemas.
-- Each domain with a check, and the types that hold it: arrays, ranges, composite types and other domains.
WITH RECURSIVE checked_types (domain, type) AS (
  SELECT contypid, contypid FROM pg_constraint WHERE contypid <> 0
  UNION
  SELECT domain, coalesce(reltype, objid)
  FROM checked_types
  JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = type
  LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
  WHERE classid = refclassid OR relkind = 'c'
)
SELECT nspname AS schema, proname AS name, lanname AS language, prokind = 'p' AS "isProcedure",
  prorettype = 'trigger'::regtype AS "isTrigger",
  pg_get_userbyid(proowner) AS owner, pg_has_role(proowner, 'USAGE') AS "isOwned", prosecdef AS "isDefiner",
  pg_get_function_arguments(p.oid) AS arguments, oidvectortypes(proargtypes) AS "argumentTypes",
  EXISTS (SELECT FROM pg_type WHERE oid = ANY (proargtypes) AND typtype = 'c') AS "takesRows",
  pg_get_function_result(p.oid) AS result,
  concat_ws(' ', CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END, CASE WHEN proisstrict THEN 'STRICT' END,
            'ROWS ' || nullif(prorows, 0)) AS traits,
  provolatile = 'v' AS "isVolatile", procost AS cost,
  coalesce(proconfig, '{}') AS settings,
  prosrc AS source, pg_get_function_sqlbody(p.oid) AS "standardBody",
  ARRAY(SELECT CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee)::text END
        FROM aclexplode(coalesce(proacl, acldefault('f', proowner))) ORDER BY grantee) AS executors,
  to_json(ARRAY(
    SELECT json_build_object('description', pg_describe_object(classid, objid, 0),
                             'writtenAs', array_remove(array_agg(DISTINCT written_as ORDER BY written_as), NULL))
    FROM pg_depend, LATERAL (
      -- A name that PostgreSQL's own operators or types have too does not tell which one a statement means.
      SELECT CASE WHEN oprname NOT IN (SELECT oprname FROM pg_operator WHERE oprnamespace = 'pg_catalog'::regnamespace)
                  THEN 'operator ' || oprname END
      FROM pg_operator WHERE (tableoid, oid) = (classid, objid)
      UNION ALL
      SELECT CASE WHEN typnamespace <> 'pg_catalog'::regnamespace THEN 'a cast to ' || typname END
      FROM pg_cast c JOIN pg_type t ON t.oid = casttarget WHERE (c.tableoid, c.oid) = (classid, objid)
      UNION ALL
      SELECT unnest(('type ' || typname) || ARRAY(
        SELECT 'routine ' || proname FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
        WHERE t.oid = ANY (prorettype || coalesce(proallargtypes, proargtypes)) AND nspname !~ $1))
      FROM pg_constraint c JOIN checked_types ON domain = contypid JOIN pg_type t ON t.oid = type
      WHERE (c.tableoid, c.oid) = (classid, objid)
      UNION ALL
      SELECT 'a temporary column of type ' || typname FROM pg_type WHERE (tableoid, oid) = (classid, objid) AND typtype = 'd'
      UNION ALL
      SELECT 'aggregate ' || proname FROM pg_proc WHERE (tableoid, oid) = (classid, objid) AND prokind = 'a'
    ) AS caller (written_as)
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid GROUP BY classid, objid ORDER BY classid, objid)) AS "calledBy"
FROM pg_proc p
JOIN pg_namespace n ON n.oid = pronamespace
JOIN pg_language l ON l.oid = prolang
WHERE prokind IN ('f', 'p') AND prorettype <> 'event_trigger'::regtype AND lanname NOT IN ('c', 'internal')
  AND nspname !~ '^(pg_|information_schema$)' AND nspname !~ $1
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
ORDER BY p.oid
