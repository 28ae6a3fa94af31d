\d notes_pkey
\set ON_ERROR_ROLLBACK on
BEGIN;
INSERT INTO notes VALUES (2, 'é2');
INSERT INTO notes VALUES (1, 'again');
SELECT 'é', nosuch FROM notes;
COMMIT;
COPY notes FROM STDIN;
20	copied
\.
\copy (SELECT * FROM notes ORDER BY id) TO STDOUT CSV
UPDATE notes SET body = 'first' WHERE id = 1 \; SET search_path = archive \; SELECT * FROM notes;
RESET search_path;
SELECT * FROM notes \gdesc
\set FETCH_COUNT 2
SELECT * FROM notes ORDER BY id;
