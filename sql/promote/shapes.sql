-- Each shape in $1, with the table and the column names that it stands for now. What has been dropped is NULL.
SELECT s.id, s.shape, c.oid AS root,
       ARRAY(
         -- A dump and restore gives the table another oid and numbers its columns anew, so then only names are left.
         SELECT CASE WHEN s.relation_oid = c.oid THEN a.attname ELSE s.shape -> 'columns' -> (n - 1) ->> 'name' END::text
         FROM generate_series(1, jsonb_array_length(s.shape -> 'columns')) AS n
         LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = s.column_numbers[n] AND NOT a.attisdropped
         ORDER BY n) AS names
FROM cow.shapes s
LEFT JOIN pg_class c ON c.oid = s.relation
WHERE s.id = ANY ($1);
