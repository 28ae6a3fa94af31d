-- A small app, and what its control schema held at version 2. It is a record of that version, so it never changes.

CREATE TABLE notes (id integer PRIMARY KEY, body text, due date);
CREATE TABLE tags (name text);
INSERT INTO notes VALUES (1, 'one', NULL), (2, 'two', NULL);
INSERT INTO tags VALUES ('old'), ('old');

INSERT INTO cow.sessions (id, name, created_at, sealed_at, outdated, truth, kept, snapshot_of) VALUES
  ('c85c9217-e628-40d0-8e0d-24faeefa3e34', 'truth', '2026-12-25 19:27:10.634399+00', '2026-12-25 19:27:12.585756+00', NULL, NULL, true, NULL),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'trial', '2026-12-25 19:27:15.415578+00', NULL, NULL, 'truth', false, NULL);
INSERT INTO cow.activity (session_id, used_at, recorded_statements) VALUES
  ('c85c9217-e628-40d0-8e0d-24faeefa3e34', '2026-12-25 19:27:10.840861+00', 1),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', '2026-12-25 19:27:17.271407+00', 3);
INSERT INTO cow.journal (session_id, operation_id, written_at, transaction_id, shape_id, inherited, label, before, after) VALUES
  ('c85c9217-e628-40d0-8e0d-24faeefa3e34', '00000000-000f-fa61-0003-067914409e1c', '2026-12-25 19:27:10.732991+00', '1047137', 1, false, NULL, '{1,one,NULL}', '{1,one,2030-01-31}'),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', '00000000-000f-fa61-0003-067914409e1c', '2026-12-25 19:27:10.732991+00', '1047137', 1, true, NULL, '{1,one,NULL}', '{1,one,2030-01-31}'),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'be036c80-a334-46e7-a7f5-36bafeba063f', '2026-12-25 19:27:17.163526+00', '1047151', 1, false, 'tidy', '{2,two,NULL}', NULL),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'be036c80-a334-46e7-a7f5-36bafeba063f', '2026-12-25 19:27:17.188052+00', '1047152', 1, false, 'tidy', NULL, '{3,three,NULL}'),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'be036c80-a334-46e7-a7f5-36bafeba063f', '2026-12-25 19:27:17.213194+00', '1047153', 2, false, 'tidy', '{old}', '{new}'),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'be036c80-a334-46e7-a7f5-36bafeba063f', '2026-12-25 19:27:17.214556+00', '1047153', 2, false, 'tidy', '{old}', '{new}');
INSERT INTO cow.lanes (name, session_name, operation_id, label) VALUES
  ('app', 'trial', 'be036c80-a334-46e7-a7f5-36bafeba063f', 'tidy');
INSERT INTO cow.operations (session_id, operation_id, label, started_at, statements, omitted_statements, first_write_at) VALUES
  ('c85c9217-e628-40d0-8e0d-24faeefa3e34', '00000000-000f-fa61-0003-067914409e1c', NULL, '2026-12-25 19:27:10.738+00', '[{"text":"UPDATE notes SET due = ''2030-01-31'' WHERE id = 1","command":"UPDATE","rows":1,"milliseconds":18.54576300000008}]', 0, NULL),
  ('27b8f06a-dc45-4955-b6da-40566859d68a', 'be036c80-a334-46e7-a7f5-36bafeba063f', 'tidy', '2026-12-25 19:27:17.168+00', '[{"text":"DELETE FROM notes WHERE id = 2","command":"DELETE","rows":1,"milliseconds":19.55974100000094},{"text":"INSERT INTO notes VALUES (3, ''three'')","command":"INSERT","rows":1,"milliseconds":11.446115000000646},{"text":"UPDATE tags SET name = ''new''","command":"UPDATE","rows":2,"milliseconds":13.592102000000523}]', 0, NULL);
INSERT INTO cow.scores (session_id, marks, scored_at, summary, failure) VALUES
  ('27b8f06a-dc45-4955-b6da-40566859d68a', '5@1798226837.214556 1@1798226830.732991', '2026-12-25 19:27:17.312671+00', '{"pass": false, "counts": {"extra": 6, "matched": 0, "missing": 1}, "struct": 0, "content": 0, "overall": 0, "operations": [{"label": "tidy", "number": 1, "struct": 0, "content": null}]}', NULL);
INSERT INTO cow.shapes (id, relation, relation_oid, shape, column_numbers) OVERRIDING SYSTEM VALUE VALUES
  (1, 'public.notes', 70541, '{"key": ["id"], "table": "notes", "schema": "public", "columns": [{"name": "id", "type": "integer", "category": "N", "hasDefault": false}, {"name": "body", "type": "text", "category": "S", "hasDefault": false}, {"name": "due", "type": "date", "category": "D", "hasDefault": false}], "foreignKeys": []}', '{1,2,3}'),
  (2, 'public.tags', 70548, '{"key": [], "table": "tags", "schema": "public", "columns": [{"name": "name", "type": "text", "category": "S", "hasDefault": false}], "foreignKeys": []}', '{1}');
SELECT pg_catalog.setval('cow.shapes_id_seq', 2, true);
