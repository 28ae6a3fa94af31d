-- The tables whose oids are in $1, as src/promote/tables.ts describes them.
WITH foreign_keys AS (
  SELECT *, coalesce(pg_partition_root(conrelid), conrelid)::oid AS child_root,
         coalesce(pg_partition_root(confrelid), confrelid)::oid AS parent_root
  FROM pg_constraint k
  -- Through jsonb, because PostgreSQL 18 was the first to have the column.
  WHERE contype = 'f' AND conparentid = 0 AND to_jsonb(k) -> 'conenforced' IS DISTINCT FROM 'false'
), relations AS NOT MATERIALIZED (
  SELECT c.oid, coalesce(pg_partition_root(c.oid), c.oid)::oid AS root,
         jsonb_build_object(
           'schema', n.nspname, 'name', c.relname, 'partitioned', c.relkind = 'p',
           'root', coalesce(pg_partition_root(c.oid), c.oid)::oid::bigint,
           'bounds', coalesce(pg_get_partition_constraintdef(c.oid), 'true')) AS relation
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p')
), members AS MATERIALIZED (
  SELECT * FROM relations WHERE root = ANY ($1::oid[])
), operators AS NOT MATERIALIZED (
  SELECT oid, format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS syntax FROM pg_operator
), columns AS (
  SELECT a.attrelid, a.attnum, jsonb_build_object(
    'name', a.attname,
    -- A cast to varchar(n) would cut a longer value short in silence, where assignment refuses it.
    'type', format_type(a.atttypid, CASE WHEN t.typcategory IN ('N', 'D', 'T') THEN a.atttypmod ELSE -1 END),
    'baseType', (
      WITH RECURSIVE chain (oid, modifier) AS (
        SELECT a.atttypid, a.atttypmod
        UNION ALL SELECT typbasetype, typtypmod FROM chain JOIN pg_type USING (oid) WHERE typtype = 'd')
      SELECT format_type(oid, modifier) FROM chain JOIN pg_type USING (oid) WHERE typtype <> 'd'),
    'collation', nullif(a.attcollation, 0)::regcollation::text,
    'notNull', a.attnotnull,
    'hasDefault', a.atthasdef OR a.attidentity <> '' OR t.typdefault IS NOT NULL,
    'identityAlways', a.attidentity = 'a',
    'generatedAs', CASE WHEN a.attgenerated <> '' THEN pg_get_expr(d.adbin, d.adrelid) END) AS description
  FROM pg_attribute a
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
  WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
), indexes AS (
  SELECT m.root, i.indisprimary AND m.oid = m.root AS is_key, jsonb_build_object(
    'name', c.relname, 'relation', m.relation,
    'exclusion', i.indisexclusion, 'deferrable', NOT i.indimmediate, 'nullsCollide', i.indnullsnotdistinct,
    'predicate', coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'),
    'parts', (
      SELECT jsonb_agg(jsonb_build_object(
        'expression', pg_get_indexdef(i.indexrelid, n, false),
        'column', (SELECT attname FROM pg_attribute WHERE attrelid = i.indrelid AND attnum = i.indkey[n - 1]),
        'collation', nullif(i.indcollation[n - 1], 0)::regcollation::text,
        'operator', (SELECT syntax FROM operators WHERE oid = coalesce(k.conexclop[n], (
          SELECT amopopr FROM pg_opclass JOIN pg_amop ON amopfamily = opcfamily
          WHERE pg_opclass.oid = i.indclass[n - 1]
            AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3 -- B-tree equality
        )))) ORDER BY n)
      FROM generate_series(1, i.indnkeyatts) n)) AS description
  FROM members m
  JOIN pg_index i ON i.indrelid = m.oid
  JOIN pg_class c ON c.oid = i.indexrelid
  LEFT JOIN pg_constraint k ON k.conindid = i.indexrelid AND k.contype <> 'f'
  WHERE (i.indisunique OR i.indisexclusion) AND i.indisready AND NOT c.relispartition
), checks AS (
  SELECT m.root, jsonb_build_object(
    'name', k.conname, 'relation', m.relation, 'expression', pg_get_expr(k.conbin, k.conrelid)) AS description
  FROM members m JOIN pg_constraint k ON k.conrelid = m.oid
  WHERE k.contype = 'c' AND (k.conislocal OR m.oid = m.root) AND to_jsonb(k) -> 'conenforced' IS DISTINCT FROM 'false'
), links AS (
  SELECT child_root, parent_root, jsonb_build_object(
    'id', k.oid::bigint, 'name', k.conname,
    'child', (SELECT relation FROM relations WHERE oid = k.conrelid),
    'parent', (SELECT relation FROM relations WHERE oid = k.confrelid),
    'matchFull', k.confmatchtype = 'f', 'actsOnDelete', k.confdeltype <> 'a', 'actsOnUpdate', k.confupdtype <> 'a',
    'temporal', to_jsonb(k) @> '{"conperiod": true}',
    'pairs', (
      SELECT jsonb_agg(jsonb_build_object(
        'child', child.attname, 'parent', parent.attname,
        'collation', nullif(parent.attcollation, 0)::regcollation::text,
        'operator', (SELECT syntax FROM operators WHERE oid = k.conpfeqop[n]),
        'parentOperator', (SELECT syntax FROM operators WHERE oid = k.conppeqop[n])) ORDER BY n)
      FROM generate_subscripts(k.conkey, 1) n
      JOIN pg_attribute child ON child.attrelid = k.conrelid AND child.attnum = k.conkey[n]
      JOIN pg_attribute parent ON parent.attrelid = k.confrelid AND parent.attnum = k.confkey[n])) AS description
  FROM foreign_keys k
  WHERE ARRAY[child_root, parent_root] && $1::oid[]
)
SELECT m.relation || jsonb_build_object(
  'columns', ARRAY(SELECT description FROM columns WHERE attrelid = m.oid ORDER BY attnum),
  'primaryKey', (SELECT description FROM indexes WHERE root = m.oid AND is_key),
  'indexes', ARRAY(SELECT description FROM indexes WHERE root = m.oid ORDER BY description ->> 'name'),
  'checks', ARRAY(SELECT description FROM checks WHERE root = m.oid ORDER BY description ->> 'name'),
  'references', ARRAY(SELECT description FROM links WHERE child_root = m.oid ORDER BY description ->> 'name'),
  'referrers', ARRAY(SELECT description FROM links WHERE parent_root = m.oid ORDER BY description ->> 'name')
) AS description
FROM members m
WHERE m.oid = m.root;
