-- Of the tables in $1, those with a column that holds a table's rows, also by way of arrays, domains and other types.
WITH RECURSIVE held (holder, type) AS (
  SELECT attrelid, atttypid FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND atttypid >= 16384
  UNION
  SELECT holder, refobjid
  FROM held
  JOIN pg_type ON pg_type.oid = type
  JOIN pg_depend ON (classid, objid) IN (('pg_type'::regclass, type), ('pg_class'::regclass, typrelid))
  WHERE refclassid = 'pg_type'::regclass
)
SELECT DISTINCT holder::bigint::float8 AS oid
FROM held JOIN pg_type ON pg_type.oid = type JOIN pg_class ON pg_class.oid = typrelid
WHERE relkind <> 'c'
