import { type Database, transaction } from '../postgres/index.js';

/** A connection that is still on the lane would make it anew. */
export async function removeLane(db: Database, name: string): Promise<void> {
  await transaction(db, (client) => client.query('DELETE FROM cow.lanes WHERE name = $1', [name]));
}
