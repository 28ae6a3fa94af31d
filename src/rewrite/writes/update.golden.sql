-- The SET list locks the row, and computes on its latest version.
UPDATE issues SET points = points + 1 WHERE title = 'a';
-- becomes
UPDATE cow_overlay.issues$OID_rows AS issues SET (cow$update, cow$moved, points) = (SELECT ARRAY['points']::text[], (cow$lock_1.cow$latest_3).tableoid IS NOT NULL, points + 1
    FROM
    LATERAL (SELECT cow$state_2, CASE WHEN cow$state_2 = 'moved' THEN cow_overlay.issues$OID_latest(issues.cow$key1) END AS cow$latest_3
      FROM cow_overlay.issues$OID_acquire(issues.cow$key1, issues.cow$version, 'no key update', 'wait') AS cow$state_2
      WHERE CASE cow$state_2 WHEN 'rekeyed' THEN cow.raise('40001', 'could not lock a row whose key was changed by a concurrent update', 'Try again.') WHEN 'own' THEN cow.raise('27000', 'tuple to be updated was already modified by an operation triggered by the current command', 'Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.') END IS NULL) AS cow$lock_1,
    LATERAL (SELECT CASE WHEN (cow$lock_1.cow$latest_3).tableoid IS NOT NULL THEN (cow$lock_1.cow$latest_3).title ELSE issues.title END AS title, CASE WHEN (cow$lock_1.cow$latest_3).tableoid IS NOT NULL THEN (cow$lock_1.cow$latest_3).points ELSE issues.points END AS points) AS issues
    WHERE CASE WHEN cow$lock_1.cow$state_2 = 'seen' THEN true WHEN (cow$lock_1.cow$state_2 = 'seen' OR (cow$lock_1.cow$latest_3).tableoid IS NOT NULL) THEN title = 'a' END)
  WHERE (title = 'a');

-- DELETE is an UPDATE of a hidden column.
DELETE FROM notes WHERE id IN (3, 4);
-- becomes
UPDATE cow_overlay.notes$OID_rows AS notes SET (cow$delete, cow$moved) = (SELECT true, (cow$lock_1.cow$latest_3).tableoid IS NOT NULL
    FROM
    LATERAL (SELECT cow$state_2, CASE WHEN cow$state_2 = 'moved' THEN cow_overlay.notes$OID_latest(notes.cow$key1) END AS cow$latest_3
      FROM cow_overlay.notes$OID_acquire(notes.cow$key1, notes.cow$version, 'update', 'wait') AS cow$state_2
      WHERE CASE cow$state_2 WHEN 'rekeyed' THEN cow.raise('40001', 'could not lock a row whose key was changed by a concurrent update', 'Try again.') WHEN 'own' THEN cow.raise('27000', 'tuple to be deleted was already modified by an operation triggered by the current command', 'Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.') END IS NULL) AS cow$lock_1,
    LATERAL (SELECT CASE WHEN (cow$lock_1.cow$latest_3).tableoid IS NOT NULL THEN (cow$lock_1.cow$latest_3).id ELSE notes.id END AS id) AS notes
    WHERE CASE WHEN cow$lock_1.cow$state_2 = 'seen' THEN true WHEN (cow$lock_1.cow$state_2 = 'seen' OR (cow$lock_1.cow$latest_3).tableoid IS NOT NULL) THEN id IN (3, 4) END)
  WHERE (id IN (3, 4));
