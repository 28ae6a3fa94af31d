import logging
import sys
import threading

import psycopg

# Whether psycopg warns about an aborted pipeline depends on when the error arrives.
logging.getLogger("psycopg").setLevel(logging.ERROR)

with psycopg.connect(sys.argv[1], autocommit=True) as db:
    for n in range(2, 10):  # It prepares a statement from its sixth run on.
        print(db.execute("INSERT INTO notes VALUES (%s, %s) RETURNING *", (n, f"é{n}")).fetchall())
    print(db.cursor(binary=True).execute("SELECT * FROM notes WHERE id = %b", (3,)).fetchall())

    with db.transaction():
        db.execute("UPDATE notes SET body = 'outer' WHERE id = 1")
        try:
            with db.transaction():
                db.execute("INSERT INTO notes VALUES (1, 'again')")
        except psycopg.errors.UniqueViolation as error:
            print(error.diag.table_name, error.diag.constraint_name, error.diag.message_detail)
        with db.cursor("held") as cursor:
            print(cursor.execute("SELECT * FROM notes ORDER BY id").fetchmany(2))

    try:
        with db.pipeline():
            db.execute("DELETE FROM notes WHERE id = 2")
            db.execute("SELECT 1/0")
            db.execute("DELETE FROM notes")
    except psycopg.Error:
        print("the pipeline failed")

    cursor = db.cursor()
    cursor.executemany("UPDATE notes SET body = %s WHERE id = %s", [("many", 4), ("many", 5)])
    print(cursor.rowcount)
    with cursor.copy("COPY notes FROM STDIN") as copy:
        copy.write_row((20, "copied"))
    print(cursor.statusmessage)

    db.add_notice_handler(lambda _: threading.Thread(target=db.cancel).start())
    try:
        db.execute("DO $$ BEGIN RAISE NOTICE 'asleep'; PERFORM pg_sleep(30); END $$")
    except psycopg.errors.QueryCanceled:
        print("cancelled")
