-- The relations whose RelationModel may have changed with those in $1, because it tells of them.
WITH RECURSIVE changed (oid) AS (
  SELECT unnest($1::oid[])
  -- A view passes a change on to the views above it.
  UNION SELECT (SELECT ev_class FROM pg_rewrite WHERE pg_rewrite.oid = objid)
  FROM changed JOIN pg_depend ON (refclassid, refobjid) = ('pg_class'::regclass, changed.oid) AND classid = 'pg_rewrite'::regclass
)
SELECT affected::bigint::float8 AS oid FROM changed, LATERAL (
  SELECT changed.oid
  UNION SELECT relid FROM pg_partition_tree(pg_partition_root(changed.oid))
  UNION SELECT coalesce((SELECT polrelid FROM pg_policy WHERE (tableoid, oid) = (classid, objid)),
                        (SELECT conrelid FROM pg_constraint WHERE (tableoid, oid) = (classid, objid)))
    FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, changed.oid)
  -- A column of its row type.
  UNION SELECT objid FROM pg_class c JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, reltype) AND classid = c.tableoid
    WHERE c.oid = changed.oid
) AS relations (affected)
WHERE affected IS NOT NULL
