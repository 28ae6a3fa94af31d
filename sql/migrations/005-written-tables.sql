-- The tables that each session may have written. It reads all others directly. See src/store/written-tables.ts.

-- With a partition comes its root.
CREATE TABLE cow.written_tables (session_id uuid, relation regclass, PRIMARY KEY (session_id, relation));

INSERT INTO cow.written_tables
SELECT DISTINCT session_id, coalesce(relid, relation)
FROM (SELECT DISTINCT session_id, shape_id FROM cow.journal) written
JOIN cow.shapes ON id = shape_id LEFT JOIN pg_partition_tree(relation) ON true
WHERE relation IS NOT NULL;
