-- Changes whenever the overlay may have to, as Fingerprint in src/overlay/catalog/inspect.ts. Any DDL gives a catalog row a
-- new xmin, but VACUUM and ANALYZE do not. $1 matches cowproxy's own schemas.
WITH schemas AS (
  SELECT oid, xmin FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' AND nspname !~ $1
), relations AS (
  SELECT oid, xmin, relname, relnamespace, relkind FROM pg_class WHERE relnamespace IN (SELECT oid FROM schemas)
), owners AS (
  -- An index or a sequence counts for its table, and what is part of no table or view for all of them.
  SELECT r.oid, r.xmin, relkind, coalesce(CASE
    WHEN relkind IN ('r', 'p', 'v', 'm', 'f') THEN r.oid
    WHEN relkind = 'S' THEN (SELECT min(refobjid) FROM pg_depend WHERE (classid, objid) = ('pg_class'::regclass, r.oid) AND refobjsubid > 0)
    ELSE indrelid END, 0) AS owner
  FROM relations r LEFT JOIN pg_index ON indexrelid = r.oid
), parts (relation, xmin) AS (
  SELECT oid, xmin FROM relations
  UNION ALL SELECT r.oid, a.xmin FROM relations r, LATERAL (SELECT xmin FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 OFFSET 0) a
    WHERE relkind NOT IN ('i', 'I', 'S')
  UNION ALL SELECT adrelid, xmin FROM pg_attrdef
  UNION ALL SELECT seqrelid, xmin FROM pg_sequence
  UNION ALL SELECT indexrelid, xmin FROM pg_index
  UNION ALL SELECT tgrelid, xmin FROM pg_trigger
  UNION ALL SELECT ev_class, xmin FROM pg_rewrite
  UNION ALL SELECT polrelid, xmin FROM pg_policy
  UNION ALL SELECT unnest(ARRAY[inhrelid, inhparent]), xmin FROM pg_inherits
  UNION ALL SELECT conrelid, xmin FROM pg_constraint
), versions (owner, xmin) AS (
  SELECT owner, parts.xmin FROM parts JOIN owners ON oid = relation
  UNION ALL SELECT 0, xmin FROM schemas
  UNION ALL SELECT 0, xmin FROM pg_constraint WHERE contypid <> 0 AND connamespace IN (SELECT oid FROM schemas)
  UNION ALL SELECT 0, xmin FROM pg_proc WHERE oid >= 16384 AND pronamespace IN (SELECT oid FROM schemas)
  -- A relation's row type changes with it, and an array type with its elements.
  UNION ALL SELECT 0, xmin FROM pg_type WHERE typrelid = 0 AND typarray <> 0 AND typnamespace IN (SELECT oid FROM schemas)
  UNION ALL SELECT 0, xmin FROM pg_operator WHERE oprnamespace IN (SELECT oid FROM schemas)
  UNION ALL SELECT 0, xmin FROM pg_cast WHERE castfunc >= 16384
  UNION ALL SELECT 0, xmin FROM pg_enum
  UNION ALL SELECT 0, xmin FROM pg_auth_members
), sums AS (
  SELECT owner, count(*) + sum(hashtext(xmin::text)) AS version FROM versions GROUP BY owner
)
SELECT (SELECT version FROM sums WHERE owner = 0) || ' ' || (SELECT sum(hashtext(concat(rolname, rolsuper, rolbypassrls))) FROM pg_roles) AS shared,
       (SELECT coalesce(json_object_agg(owner, version), '{}') FROM sums WHERE owner <> 0) AS versions,
       (SELECT coalesce(json_object_agg(oid, hashtext(relnamespace || relname)), '{}') FROM relations WHERE relkind NOT IN ('i', 'I')) AS names
