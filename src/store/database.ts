import { requireInstalled } from '../overlay/index.js';
import { createPool, type Database, explainDatabaseError, requireReachable } from '../postgres/index.js';

/** Opens a database in which cowproxy is installed. The caller ends the pool. */
export async function openDatabase(url: string): Promise<Database> {
  const db = createPool(await requireReachable(url));
  try {
    await requireInstalled(db);
    return db;
  } catch (error) {
    await db.end();
    throw explainDatabaseError(error) ?? error;
  }
}
