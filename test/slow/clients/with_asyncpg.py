import asyncio
import sys

import asyncpg


async def main():
    # The pool resets each connection that it takes back, with a script that ends in RESET ALL.
    async with asyncpg.create_pool(sys.argv[1], min_size=1, max_size=1) as pool:
        await pool.executemany("INSERT INTO notes VALUES ($1, $2)", [(n, f"é{n}") for n in range(2, 10)])
        print(await pool.fetchval("SELECT body FROM notes WHERE id = ANY ($1::int[]) ORDER BY id", [3, 4]))
        print(await pool.execute("UPDATE notes SET body = $1 WHERE id < $2", "low", 3))

        async with pool.acquire() as db, db.transaction(isolation="repeatable_read"):
            print([tuple(row) async for row in db.cursor("SELECT * FROM notes ORDER BY id", prefetch=2)])
            try:
                async with db.transaction():
                    await db.execute("INSERT INTO notes VALUES ($1)", 1)
            except asyncpg.UniqueViolationError as error:
                print(error.table_name, error.constraint_name, error.detail)
            print(await db.copy_records_to_table("notes", records=[(20, "copied")]))

        try:
            await pool.execute("SELECT pg_sleep(30)", timeout=0.5)
        except TimeoutError:
            print("cancelled", await pool.fetchval("SELECT count(*) FROM notes"))


asyncio.run(main())
