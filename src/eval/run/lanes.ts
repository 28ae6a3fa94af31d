import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import { assemble } from '../../sidecar/teardown.js';
import { countProxies, listLanes, setLane } from '../../store/index.js';
import { tryLockLane } from '../../store/lane-locks.js';
import type { SuiteLane } from '../suite/app.js';
import { requireEvidence } from './lane-evidence.js';
import type { Seating, SeatingContext, SeatRequest } from './seat.js';

/** The suite's lanes, with an app on each that someone else has started, or with none on a throwaway database. */
export function seatOnLanes({ db, suite, signal, sessions }: SeatingContext): Promise<Seating> {
  return assemble(async (defer) => {
    defer(await borrowLanes(db, suite.lanes));
    const lanes = new Map<string, SuiteLane>();
    for (const lane of suite.lanes) {
      const door = await suite.stage?.gateway.open(lane.name);
      defer(async () => door?.close());
      lanes.set(lane.name, { ...lane, env: { ...door?.env, ...lane.env } });
    }

    // With no app, there is nothing to prove unless the suite says how.
    const doubted = [...lanes.values()].filter(({ probe }) => probe !== undefined || !suite.stage);
    const probes = new Map(doubted.map((lane) => [lane, sessions.name('probe', lane.name)]));
    try {
      for (const [lane, session] of probes) await sessions.enter(lane.name, session, undefined);
      await requireEvidence({ db, suite: { ...suite, lanes: doubted }, signal, sessions: probes });
    } finally {
      for (const name of lanes.keys()) await sessions.park(name);
      await sessions.discard(...probes.values());
    }
    return {
      seat: async ({ lane: { name }, start }: SeatRequest) => ({
        lane: name,
        source: await sessions.importStart(start),
        env: lanes.get(name)?.env ?? {},
        trustedEnv: {},
      }),
    };
  });
}

/** Keeps other runs off these lanes. The function returned points each lane back where it was, and frees it. */
async function borrowLanes(db: Database, lanes: readonly SuiteLane[]): Promise<() => Promise<void>> {
  const holder = await db.connect();
  // Closing the connection frees its locks, also if this process is killed.
  const free = (): void => holder.release(true);
  try {
    for (const { name } of lanes) {
      if (await tryLockLane(holder, name)) continue;
      const remedy = 'Wait for it to finish, or give this run other lanes.';
      throw new CowproxyError('conflict', `another eval or record is using lane "${name}", or it is leased`, remedy);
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
  const remedy =
    'Give the suite an "app" to start. Or start "cowproxy serve", and point the app\'s DATABASE_URL at it.';
  throw new CowproxyError('unavailable', 'no proxy is serving this database', remedy);
}

export async function requireLaneAt(db: Database, lane: string, session: string): Promise<void> {
  if ((await listLanes(db)).find(({ name }) => name === lane)?.session === session) return;
  const remedy = 'Label operations through COW_LABEL_URL, and leave the lane alone.';
  throw new CowproxyError('conflict', `something else moved lane "${lane}" to another session`, remedy);
}
