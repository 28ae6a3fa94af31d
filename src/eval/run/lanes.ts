import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import { countProxies, listLanes, setLane } from '../../store/index.js';
import type { SuiteLane } from '../suite/app.js';

/** The first key of the advisory locks on lanes: "cowL" in ASCII. */
const LOCK_CLASS = 0x636f774c;

/** Keeps other runs off these lanes. The function returned points each lane back where it was, and frees it. */
export async function borrowLanes(db: Database, lanes: readonly SuiteLane[]): Promise<() => Promise<void>> {
  const holder = await db.connect();
  // Closing the connection frees its locks, also if this process is killed.
  const free = (): void => holder.release(true);
  try {
    for (const { name } of lanes) {
      const { rows } = await holder.query('SELECT pg_try_advisory_lock($1, hashtext($2)) AS got', [LOCK_CLASS, name]);
      if (rows[0].got) continue;
      const remedy = 'Wait for it to finish, or give this run other lanes.';
      throw new CowproxyError('conflict', `another eval or record is using lane "${name}"`, remedy);
    }
    const earlier = new Map((await listLanes(db)).map(({ name, session }) => [name, session]));
    return async () => {
      await Promise.all(lanes.map(({ name }) => setLane(db, name, { session: earlier.get(name) ?? name }))).finally(
        free,
      );
    };
  } catch (error) {
    free();
    throw error;
  }
}

export async function requireProxy(db: Database): Promise<void> {
  if ((await countProxies(db)) > 0) return;
  const remedy = 'Start "cowproxy serve", and point the app\'s DATABASE_URL at it.';
  throw new CowproxyError('unavailable', 'no proxy is serving this database', remedy);
}

export async function requireLaneAt(db: Database, lane: string, session: string): Promise<void> {
  if ((await listLanes(db)).find(({ name }) => name === lane)?.session === session) return;
  const remedy = 'Label operations through COW_LABEL_URL, and leave the lane alone.';
  throw new CowproxyError('conflict', `something else moved lane "${lane}" to another session`, remedy);
}
