-- The app's functions and procedures, as RoutineModel in src/overlay/model.ts. $1 matches cowproxy's own schemas.
SELECT nspname AS schema, proname AS name, lanname AS language, prokind = 'p' AS "isProcedure",
  prorettype = 'trigger'::regtype AS "isTrigger",
  pg_get_userbyid(proowner) AS owner, pg_has_role(proowner, 'USAGE') AS "isOwned", prosecdef AS "isDefiner",
  pg_get_function_arguments(p.oid) AS arguments, oidvectortypes(proargtypes) AS "argumentTypes",
  EXISTS (SELECT FROM pg_type WHERE oid = ANY (proargtypes) AND typtype = 'c') AS "takesRows",
  pg_get_function_result(p.oid) AS result,
  concat_ws(' ', CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END, CASE WHEN proisstrict THEN 'STRICT' END,
            'COST ' || procost, 'ROWS ' || nullif(prorows, 0)) AS traits,
  coalesce(proconfig, '{}') AS settings,
  prosrc AS source, pg_get_function_sqlbody(p.oid) AS "standardBody",
  ARRAY(SELECT CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee)::text END
        FROM aclexplode(coalesce(proacl, acldefault('f', proowner))) ORDER BY grantee) AS executors,
  ARRAY(SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid
          AND (classid IN ('pg_operator'::regclass, 'pg_cast'::regclass)
            OR objid IN (SELECT aggfnoid FROM pg_aggregate UNION ALL SELECT oid FROM pg_constraint WHERE contypid <> 0))
        ORDER BY 1) AS "calledBy"
FROM pg_proc p
JOIN pg_namespace n ON n.oid = pronamespace
JOIN pg_language l ON l.oid = prolang
WHERE prokind IN ('f', 'p') AND prorettype <> 'event_trigger'::regtype AND lanname NOT IN ('c', 'internal')
  AND nspname !~ '^(pg_|information_schema$)' AND nspname !~ $1
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
ORDER BY p.oid
