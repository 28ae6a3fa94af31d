-- Each shape in $1, with the table and the column names that it stands for now. What has been dropped is NULL.
SELECT s.id, s.shape, coalesce(pg_partition_root(c.oid), c.oid)::oid AS root,
       ARRAY(
         SELECT a.attname::text
         FROM unnest(s.column_numbers) WITH ORDINALITY AS numbers (attnum, position)
         LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = numbers.attnum AND NOT a.attisdropped
         ORDER BY position) AS names
FROM cow.shapes s
LEFT JOIN pg_class c ON c.oid = s.relation
WHERE s.id = ANY ($1);
