import { type Database, transaction } from '../postgres/index.js';
import { createSnapshot } from './fork.js';
import { parseSnapshotName, requireName } from './names.js';
import { outdatedSession } from './sessions.js';

const INSERT_SESSION = 'INSERT INTO cow.sessions (name) VALUES ($1) ON CONFLICT DO NOTHING';

/** The secret id of a session that can be bound, which is created on first use. */
export async function ensureSessionId(db: Database, name: string): Promise<string> {
  requireName('session', name);
  for (;;) {
    const { rows } = await db.query<{ id: string; outdated: string | null }>(
      'SELECT id, outdated FROM cow.sessions WHERE name = $1',
      [name],
    );
    const [session] = rows;
    if (session?.outdated) throw outdatedSession(name, session.outdated);
    if (session) return session.id;
    const snapshot = parseSnapshotName(name);
    if (snapshot) await createSnapshot(db, name, snapshot.source, snapshot.asOf);
    else await transaction(db, (client) => client.query(INSERT_SESSION, [name]));
  }
}
